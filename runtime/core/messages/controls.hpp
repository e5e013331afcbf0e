// What the application has told a route to do.
#pragma once

#include <cstdint>
#include <set>
#include <troupe/route_control.hpp>

namespace troupe::core {

/// The sum of a route's commands so far.
struct route_controls {
  rate_limit rate;
  bool paused = false;
  std::set<topic_partition> paused_partitions{};
  std::uint64_t resumes = 0;  ///< Of the whole route. Each ends a halt.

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
