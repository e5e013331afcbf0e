// How the poller stands with its group.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "core/messages/status_updates.hpp"

namespace troupe::kafka {

/// Follows rebalances, and makes the poller's pulses. A rebalance lasts from a revoke or an assignment until the
/// assignment has come and its partitions are open.
class membership {
 public:
  void assigned(std::size_t partitions, core::time_point now);
  void revoked(std::size_t partitions, core::time_point now);
  /// The member is out of its group, and these went with no chance to commit.
  void lost(std::size_t partitions, core::time_point now);

  /// librdkafka has reported this, and goes on.
  void note_error(std::string text, core::time_point now);
  /// Call it before each pulse until the member has joined, with what `has_member_epoch` says. It counts the second
  /// time in a row, by when any assignment has come.
  void note_epoch(bool has_one) { state_.joined = std::exchange(had_epoch_, has_one) && has_one; }
  [[nodiscard]] bool joined() const { return state_.joined; }

  /// Whether to call `pulse`.
  [[nodiscard]] bool is_due(core::time_point now) const { return now >= next_pulse_; }
  /// `opening` partitions are still waiting for their offsets or their state.
  [[nodiscard]] core::poller_pulse pulse(std::size_t opening, core::time_point now);

 private:
  rebalance_snapshot& rebalance(core::time_point now);

  core::poller_pulse state_;
  std::optional<rebalance_snapshot> rebalance_;
  core::time_point began_{};
  bool has_assignment_ = false;  // In this rebalance.
  core::time_point error_at_{};
  bool had_epoch_ = false;
  core::time_point next_pulse_{};
};

}  // namespace troupe::kafka
