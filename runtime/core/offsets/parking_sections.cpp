#include "core/offsets/parking_sections.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace troupe::core {
namespace {

constexpr std::int64_t parking_version = 1;
constexpr std::int64_t highest_offset = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t highest_count = highest_offset / 4;
// In the year 2223. A later one would overflow the clocks.
constexpr std::int64_t latest_due = 80'000'000'000;
constexpr std::int64_t reasons = 4;
constexpr std::size_t bytes_for_a_wait = 10;

// Each number is a varint: seven bits to a byte, the lowest first, and the top bit set in all but the last.
class varint_writer {
 public:
  void put(std::int64_t number) {
    auto rest = static_cast<std::uint64_t>(number);
    for (; rest >= 0x80; rest >>= 7U) bytes_.push_back(static_cast<char>(rest | 0x80U));
    bytes_.push_back(static_cast<char>(rest));
  }
  void put(const parked_lane& lane, std::int64_t base) {
    put(static_cast<std::int64_t>(lane.id));
    put(lane.from - base);
    put(lane.end - lane.from);
    put(std::max<std::int64_t>(lane.records.count, 0) * 2 + (lane.from_is_record ? 1 : 0));
    put(lane.records.checksum);
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::string section(std::string_view tag) const {
    return fmt::format(" {}={}", tag, absl::WebSafeBase64Escape(bytes_));
  }

 private:
  std::string bytes_;
};

class varint_reader {
 public:
  explicit varint_reader(const std::string& text) : is_sound_{absl::WebSafeBase64Unescape(text, &bytes_)} {}

  // 0 in place of a number that is cut off or above `most`, and the reader is then no longer sound.
  std::int64_t take(std::int64_t most) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 63 && next_ < bytes_.size(); shift += 7) {
      const auto byte = static_cast<std::uint64_t>(static_cast<unsigned char>(bytes_[next_++]));
      number |= (byte & 0x7FU) << shift;
      if (byte >= 0x80) continue;
      if (static_cast<std::int64_t>(number) <= most) return static_cast<std::int64_t>(number);
      break;
    }
    is_sound_ = false;
    return 0;
  }
  std::int64_t take_offset_from(std::int64_t first) { return first + take(highest_offset - first); }
  void require(bool holds) { is_sound_ = is_sound_ && holds; }

  [[nodiscard]] bool has_more() const { return is_sound_ && next_ < bytes_.size(); }
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  std::string bytes_;
  std::size_t next_ = 0;
  bool is_sound_;
};

std::int64_t tenths(due_time time) { return std::clamp<std::int64_t>(time.time_since_epoch().count(), 0, latest_due); }

}  // namespace

std::size_t bits_for(const parked_lane& lane, std::int64_t base) {
  varint_writer out;
  out.put(lane, base);
  return 8 * (out.size() + bytes_for_a_wait);
}

std::string write_parking(const parking& parked, std::int64_t base) {
  varint_writer out;
  out.put(parking_version);
  out.put(static_cast<std::int64_t>(parked.source));
  out.put(parked.next - base);
  for (const parked_lane& lane : parked.lanes) out.put(lane, base);
  return out.section("parked");
}

bool read_parking(const metadata_sections& sections, std::int64_t base, std::optional<parking>& parked) {
  if (!sections.contains("parked")) return true;
  varint_reader in{sections.at("parked")};
  if (in.take(highest_offset) != parking_version) return in.is_sound();  // As any section that is not known.
  parking& found = parked.emplace(parking{static_cast<lane_source>(in.take(1))});
  found.next = in.take_offset_from(base);
  while (in.has_more()) {
    parked_lane lane{static_cast<std::uint64_t>(in.take(highest_offset)), in.take_offset_from(base)};
    lane.end = in.take_offset_from(lane.from);
    const std::int64_t count = in.take(highest_count);
    lane.records = {count / 2, static_cast<std::uint32_t>(in.take(offset_tally::mask))};
    lane.from_is_record = count % 2 == 1;
    in.require(found.lanes.size() < most_parked_lanes && (found.lanes.empty() || found.lanes.back().id < lane.id));
    found.lanes.push_back(lane);
  }
  return in.is_sound();
}

std::string write_waits(std::span<const record_wait> waits, std::int64_t base) {
  if (waits.empty()) return {};
  std::int64_t first_due = latest_due;
  for (const record_wait& each : waits) first_due = std::min(first_due, each.due ? tenths(*each.due) : latest_due);
  varint_writer out;
  out.put(parking_version);
  out.put(first_due);
  for (std::int64_t next = base; const record_wait& each : waits) {
    out.put(each.offset - std::exchange(next, each.offset + 1));
    out.put(each.attempts * reasons + static_cast<std::int64_t>(each.reason));
    out.put(each.due ? tenths(*each.due) - first_due + 1 : 0);
  }
  return out.section("waits");
}

bool read_waits(const metadata_sections& sections, std::int64_t base, std::vector<record_wait>& waits) {
  if (!sections.contains("waits")) return true;
  varint_reader in{sections.at("waits")};
  if (in.take(highest_offset) != parking_version) return in.is_sound();
  const std::int64_t first_due = in.take(latest_due);
  for (std::int64_t next = base; in.has_more();) {
    record_wait& each = waits.emplace_back(record_wait{next + in.take(highest_offset - 1 - next)});
    if (!in.is_sound()) break;
    next = each.offset + 1;
    const std::int64_t attempts = in.take(std::numeric_limits<int>::max() * reasons - 1);
    in.require(attempts % reasons <= static_cast<std::int64_t>(wait_reason::held));
    each.attempts = static_cast<int>(attempts / reasons);
    each.reason = static_cast<wait_reason>(attempts % reasons);
    const std::int64_t due = in.take(latest_due - first_due + 1);
    if (due > 0) each.due = due_time{due_time::duration{first_due + due - 1}};
  }
  return in.is_sound();
}

std::string write_hold(std::optional<due_time> until) { return until ? fmt::format(" hold={}", tenths(*until)) : ""; }

bool read_hold(const metadata_sections& sections, std::optional<due_time>& until) {
  std::int64_t count = 0;
  if (!sections.contains("hold")) return true;
  if (!absl::SimpleAtoi(sections.at("hold"), &count) || count < 0 || count > latest_due) return false;
  until = due_time{due_time::duration{count}};
  return true;
}

}  // namespace troupe::core
