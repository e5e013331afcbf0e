// How the members divide a group's rate limit. Each reckons the same division from the same summaries.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/messages/status_updates.hpp"
#include "core/steering/control_records.hpp"

namespace troupe::core {

/// One share for each demand. They add up to `limit`, and none is 0. The division is max-min fair by weight: whoever
/// wants less than its part gets what it wants, and the others divide the rest.
std::vector<double> divide_limit(double limit, std::span<const demand> demands);

/// `limit`, with its rate and its burst cut down to `per_second`.
rate_limit share_of(const rate_limit& limit, double per_second);

/// Tells from a route's usage how much it could use.
class demand_meter {
 public:
  /// How the route stands in this member.
  struct situation {
    double limit = 0;  ///< The group's.
    double share = 0;
    std::size_t held_records = 0;
    std::int32_t busy_partitions = 0;
  };

  /// A little more than it has used lately. If the limit has held it back, then its waiting records too.
  [[nodiscard]] demand measure(const route_usage& usage, const situation& route);

 private:
  route_usage last_{};
  double used_ = 0;
  bool was_held_back_ = false;
};

}  // namespace troupe::core
