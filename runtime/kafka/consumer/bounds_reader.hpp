// Asks the brokers where a run with `troupe.from` or `troupe.until.end` starts and ends, and how far it has come.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "actors/group_member/messages.hpp"
#include "core/plan/plan.hpp"
#include "kafka/tools/cluster_client.hpp"
#include "kafka/tools/group_inspector.hpp"

namespace troupe::kafka {

/// Its calls block for a few seconds, and throw `cluster_error`.
class bounds_reader {
 public:
  /// `settings` are the group member's.
  bounds_reader(const properties& settings, core::plan_ptr plan);

  /// How things stand at the start.
  struct outset {
    core::fetch_bounds bounds{};
    std::map<topic_partition, core::offset_range> work{};  ///< What is left of each partition.
    std::size_t committed = 0;                             ///< How many of those have a commit.
    std::vector<std::string> missing{};                    ///< Topics that a route names, and the brokers lack.
  };
  [[nodiscard]] outset read_outset();

  /// The group's progress in each partition that has a commit.
  [[nodiscard]] std::map<topic_partition, core::progress> read_commits();
  /// How many offsets of retry topics and mailboxes lie beyond `commits`. Those were read first, so all that their
  /// records have caused is counted.
  [[nodiscard]] std::int64_t read_following(const std::map<topic_partition, core::progress>& commits);

 private:
  // Of the routes' own topics, or else of those that the group writes for itself.
  [[nodiscard]] std::map<topic_partition, core::offset_range> read_logs(cluster_client& from, bool own);

  properties settings_;
  core::plan_ptr plan_;
  cluster_client uncommitted_;
  group_inspector groups_;
};

}  // namespace troupe::kafka
