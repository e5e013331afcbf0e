// What the application, and the group's operators, have told a route to do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <troupe/route_control.hpp>

namespace troupe::core {

/// What the group's control topic means for one route of this member.
struct group_controls {
  rate_limit share{};  ///< Of the group's limit.
  bool paused = false;
  std::set<topic_partition> paused_partitions{};
  std::uint64_t resumes = 0;
  std::uint64_t revision = 0;  ///< The dispatcher publishes it once it obeys.

  friend bool operator==(const group_controls&, const group_controls&) = default;
};

/// The sum of a route's commands so far.
struct route_controls {
  rate_limit rate;
  bool paused = false;
  std::set<topic_partition> paused_partitions{};
  std::uint64_t resumes = 0;   ///< Of the whole route. Each ends a halt.
  std::uint64_t revision = 0;  ///< Of the group's controls that it includes.
  double own_limit = 0;        ///< What `rate` was before those.

  /// Every pause of both, and the lower of their limits.
  [[nodiscard]] route_controls with(const group_controls& group) const {
    route_controls both{rate,           paused || group.paused, paused_partitions, resumes + group.resumes,
                        group.revision, rate.per_second};
    both.paused_partitions.insert(group.paused_partitions.begin(), group.paused_partitions.end());
    const rate_limit& share = group.share;
    if (share.per_second == 0 || (rate.per_second > 0 && rate.per_second <= share.per_second)) return both;
    const int burst = share.burst > 0 ? share.burst : static_cast<int>(std::ceil(share.per_second / 10));
    both.rate = {share.per_second, rate.per_second > 0 && rate.burst > 0 ? std::min(rate.burst, burst) : share.burst};
    return both;
  }

  void apply(const detail::route_command& order) {
    using kind = detail::route_command::kind;
    if (order.is_about_records()) return;
    if (order.what == kind::limit) {
      rate = order.rate;
    } else if (!order.partition) {
      paused = order.what == kind::pause;
      resumes += paused ? 0 : 1;
    } else if (order.what == kind::pause) {
      paused_partitions.insert({order.topic, *order.partition});
    } else {
      paused_partitions.erase({order.topic, *order.partition});
    }
  }
};

}  // namespace troupe::core
