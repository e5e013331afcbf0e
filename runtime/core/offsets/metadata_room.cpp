#include "core/offsets/metadata_room.hpp"

#include <bit>

#include "core/offsets/progress.hpp"

namespace troupe::core {
namespace {

// The rest pays for the last range, and for runs whose first records have left.
constexpr std::size_t usable_bits = metadata_bits * 5 / 6;

constexpr std::size_t bits_with_new_lanes = usable_bits + 1'200;

// A lane finishes in order, so its adjacent records stay one run. This many pay for a run of any length.
constexpr std::size_t charged_run_length = 32;

}  // namespace

bool metadata_room::available() const { return bits_ == 0 || bits_ + reserved_ < usable_bits; }

bool metadata_room::fits_a_lane() const { return bits_ + reserved_ < bits_with_new_lanes; }

void metadata_room::enter(slot which, std::int64_t offset, std::uint64_t lane) {
  run_length_ = lane == last_lane_ ? run_length_ + 1 : 1;
  last_lane_ = lane;
  deep_in_run_.set(which, run_length_ > charged_run_length ? 1 : 0);
  unhandled_.append(which, {offset});
  bits_ += charge(which);
}

void metadata_room::leave(slot which) {
  const slot newer = unhandled_[which].newer;
  bits_ -= charge(which) + charge(newer);
  unhandled_.remove(which);
  bits_ += charge(newer);
}

std::size_t metadata_room::charge(slot which) const {
  if (which == slot::none || unhandled_[which].older == slot::none) return 0;
  const auto distance =
      static_cast<std::uint64_t>(unhandled_[which].offset - unhandled_[unhandled_[which].older].offset);
  return distance == 1 && deep_in_run_[which] != 0 ? 0 : 2 * std::size_t{std::bit_width(distance)};
}

}  // namespace troupe::core
