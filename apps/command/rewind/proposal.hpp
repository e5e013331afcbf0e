// What a rewind would do to a whole group, as the cluster stands now.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/rewind/plan.hpp"
#include "command/steer/group_link.hpp"
#include "kafka/tools/offset_editor.hpp"

namespace troupe::rewinding {

/// Which partitions, and where to.
struct selection {
  destination to{};
  std::vector<std::string> topics{};  ///< If there are none, all of the group's but its retry topics and mailboxes.
  std::optional<std::int32_t> partition{};
};

/// The moves, and what an operator should know of them.
struct proposal {
  std::map<topic_partition, partition_move> moves{};
  std::vector<std::string> notes{};  ///< Not escaped.

  [[nodiscard]] std::map<topic_partition, kafka::committed_offset> commits() const;
  /// Each reason once, with its partitions.
  [[nodiscard]] std::vector<std::string> refusals() const;
  /// The table and the notes.
  [[nodiscard]] std::string as_text() const;
};

/// Changes nothing. `roll` tells which routes have an inbox, if the members have answered. Throws `usage_error` for a
/// selection that the group does not have.
proposal propose(const selection& wanted, steer::group_link& link, kafka::offset_editor& editor,
                 const steer::roll_call& roll);

}  // namespace troupe::rewinding
