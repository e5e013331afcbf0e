#include "core/steering/limit_shares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace troupe::core {
namespace {

// The part of a limit that is spread over all members, so that an idle one can start at once and show its demand.
constexpr double reserve_for_idle_members = 0.01;
constexpr double demand_headroom = 1.1;
constexpr std::chrono::milliseconds shortest_usage_window{500};

}  // namespace

std::vector<double> divide_limit(double limit, std::span<const demand> demands) {
  const auto wanted = [&](std::size_t member) {
    return demands[member].per_second + limit * reserve_for_idle_members / static_cast<double>(demands.size());
  };
  std::vector<std::size_t> least_first(demands.size());
  std::iota(least_first.begin(), least_first.end(), 0);
  std::ranges::stable_sort(least_first, {}, [&](std::size_t each) { return wanted(each) / demands[each].weight; });

  double left = limit;
  double weight_left = 0;
  for (const demand& each : demands) weight_left += each.weight;
  std::vector<double> shares(demands.size());
  for (const std::size_t member : least_first) {
    shares[member] = std::min(wanted(member), left * demands[member].weight / weight_left);
    left -= shares[member];
    weight_left -= demands[member].weight;
  }
  const double given = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& each : shares) each *= limit / given;  // What nobody wants goes mostly to the busiest.
  return shares;
}

rate_limit share_of(const rate_limit& limit, double per_second) {
  return {per_second, static_cast<int>(std::ceil(limit.burst * std::min(per_second / limit.per_second, 1.0)))};
}

demand demand_meter::measure(const route_usage& usage, const situation& route) {
  if (const std::chrono::duration<double> window = usage.at - last_.at; window >= shortest_usage_window) {
    // A dispatcher that has restarted counts from 0.
    used_ = static_cast<double>(usage.started - std::min(usage.started, last_.started)) / window.count();
    was_held_back_ = usage.rate_waits > last_.rate_waits;
    last_ = usage;
  }
  // Its handlers may be unable to use much more, and what it asks for in vain is lost to the others.
  const double next_step = 2 * route.share + route.limit / 20;
  const double with_backlog = std::min(used_ + static_cast<double>(route.held_records), next_step);
  const double wanted = std::max(used_ * demand_headroom, was_held_back_ ? with_backlog : 0);
  return {usage.own_limit > 0 ? std::min(wanted, usage.own_limit) : wanted, std::max(route.busy_partitions, 1)};
}

}  // namespace troupe::core
