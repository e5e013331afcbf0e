#include "core/mailbox/lane_limit.hpp"

#include <algorithm>

namespace troupe::core {
namespace {

// A longer time would overflow.
constexpr std::chrono::duration<double> longest_refill = std::chrono::years{10};

duration time_for(double records, const rate_limit& rate) {
  return std::chrono::ceil<duration>(
      std::min(std::chrono::duration<double>{records / rate.per_second}, longest_refill));
}

}  // namespace

lane_limit::lane_limit(const rate_limit& rate)
    : interval_{time_for(1, rate)},
      burst_time_{time_for(rate.burst > 0 ? rate.burst : std::max(rate.per_second / 10, 1.0), rate)} {}

std::optional<time_point> lane_limit::take(std::uint64_t lane, time_point now) {
  if (full_at_.size() >= sweep_at_) {
    absl::erase_if(full_at_, [now](const auto& entry) { return entry.second <= now; });
    sweep_at_ = 2 * full_at_.size() + 1'024;
  }
  time_point& full_at = full_at_.try_emplace(lane, now).first->second;
  const time_point afterwards = std::max(full_at, now) + interval_;
  if (afterwards - now > burst_time_) return afterwards - burst_time_;
  full_at = afterwards;
  return std::nullopt;
}

void lane_limit::give_back(std::uint64_t lane) {
  if (const auto found = full_at_.find(lane); found != full_at_.end()) found->second -= interval_;
}

}  // namespace troupe::core
