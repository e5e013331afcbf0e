// Which of a group's members have answered in its control topic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/steering/control_log.hpp"
#include "kafka/tools/group_inspector.hpp"

namespace troupe::steer {

/// The members that Kafka knows, set against the summaries.
struct roll_call {
  std::vector<core::member_summary> heard{};  ///< By name.
  /// Those whose partitions no summary has. They are dead, of another version or client, or lack a right.
  std::vector<kafka::group_member> silent{};
  std::size_t members = 0;  ///< Silent ones with no partitions included.
  std::int64_t wanted = 0;  ///< The offset before which all orders should be obeyed.

  [[nodiscard]] std::size_t obeying() const;
  [[nodiscard]] bool is_complete() const { return obeying() == members; }
  /// The route that `order` is for, in the first member that has it; or null.
  [[nodiscard]] const core::route_summary* route_for(const core::group_order& order) const;
};

/// Takes every summary in `log` for that of a live member.
roll_call call_roll(const kafka::group_description& group, const core::control_log& log);

}  // namespace troupe::steer
