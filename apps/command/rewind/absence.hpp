// Keeps a running group's members out of it while its offsets are set.
#pragma once

#include <chrono>
#include <stop_token>

#include "command/steer/group_link.hpp"

namespace troupe::rewinding {

/// The order to leave runs out unless it is renewed, so the members come back even if this process dies. Nothing
/// depends on its timing: Kafka refuses to set the offsets of a group that has members.
class absence {
 public:
  /// How long the members stay out after the last renewal.
  static constexpr std::chrono::seconds lease{15};

  /// `link` has its control topic open.
  absence(steer::group_link& link, command::console& out) : link_{link}, out_{out} {}
  absence(const absence&) = delete;
  absence& operator=(const absence&) = delete;
  absence(absence&&) = delete;
  absence& operator=(absence&&) = delete;
  /// Tells the members to join again.
  ~absence();

  /// Returns once the group is empty. Throws `std::runtime_error` after `timeout`, or if it is asked to stop.
  void begin(std::chrono::seconds timeout, const std::stop_token& stop);
  /// Gives the lease anew, if a good part of it has passed.
  void renew();

 private:
  steer::group_link& link_;
  command::console& out_;
  std::chrono::steady_clock::time_point next_renewal_{};
};

}  // namespace troupe::rewinding
