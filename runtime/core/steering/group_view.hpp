// A whole group, as one member sees it in the control topic.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "core/steering/control_log.hpp"

namespace troupe::core {

/// How a member stands with its group's control topic.
enum class control_access : std::uint8_t {
  unknown,      ///< No broker has answered yet.
  missing,      ///< There is no such topic.
  unavailable,  ///< This user may not read it, or this cluster cannot have it.
  reading,      ///< It is there, and its orders are being read.
  following,
};

/// For the status page.
struct group_view {
  struct member {
    member_summary summary;
    std::chrono::milliseconds silent_for{};
    bool is_live = true;
    bool obeys = true;  ///< Every order so far.
  };

  std::string topic{};
  control_access access = control_access::unknown;
  std::string problem{};   ///< Why it cannot be read or written; else empty.
  std::string obstacle{};  ///< Why it keeps this member out of the group; else empty.
  std::string own_id{};
  std::uint64_t ignored_records = 0;
  std::vector<standing_order> orders{};
  std::vector<member> members{};  ///< By name.
  bool can_steer = false;         ///< Whether an order through this member may be expected to work.
};

}  // namespace troupe::core
