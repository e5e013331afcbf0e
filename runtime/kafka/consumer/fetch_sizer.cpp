#include "kafka/consumer/fetch_sizer.hpp"

namespace troupe::core {
namespace {

constexpr std::int64_t first_size = 16 << 10;
constexpr std::int64_t smallest_size = 2 << 10;
// A response is counted before it is unpacked, so the last ones must be a small part of the evidence.
constexpr std::int64_t responses_to_grow = 8;
// Each change takes a new client.
constexpr std::chrono::minutes pause_after_shrinking{10};

}  // namespace

fetch_sizer::fetch_sizer(std::int64_t largest, std::int64_t room) : largest_{largest}, room_{room} {
  while (largest_ / divisor_ > first_size) divisor_ *= 2;
}

void fetch_sizer::observe(const traffic& latest, time_point now) {
  if (latest.unpacked_bytes == 0 && latest.full_responses == 0) return;  // Empty responses say nothing.
  seen_ += latest;
  if (seen_.wire_bytes == 0) return;

  const double expansion = static_cast<double>(seen_.unpacked_bytes) / static_cast<double>(seen_.wire_bytes);
  const std::int64_t fitting = divisor_for(expansion);
  const bool has_evidence = seen_.full_responses >= responses_to_grow;
  const bool shrinks = fitting > 2 * divisor_ && seen_.unpacked_bytes > room_;
  // Less than half is unpacked if many idle partitions fill the responses.
  const bool grows = 2 * fitting < divisor_ && has_evidence && expansion >= 0.5 && now >= may_grow_at_;
  if (shrinks) may_grow_at_ = now + pause_after_shrinking;
  if (shrinks || grows) {
    divisor_ = fitting;
    seen_ = {};
  } else if (has_evidence) {
    seen_ = {seen_.wire_bytes / 2, seen_.full_responses / 2, seen_.unpacked_bytes / 2};
  }
}

std::int64_t fetch_sizer::divisor_for(double expansion) const {
  std::int64_t divisor = 1;
  for (auto size = largest_; size > smallest_size && static_cast<double>(size) * expansion > static_cast<double>(room_);
       size /= 2) {
    divisor *= 2;
  }
  return divisor;
}

}  // namespace troupe::core
