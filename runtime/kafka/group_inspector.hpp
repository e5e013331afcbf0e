// Asks a cluster about its consumer groups, for tools.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <troupe/record.hpp>

#include "kafka/properties.hpp"

namespace troupe::kafka {

struct connection;

/// Whether a group is there.
enum class group_presence { unknown, idle, running };

/// What a group is doing now.
struct group_description {
  group_presence presence = group_presence::unknown;  ///< It is running if it has members.
  /// What its members hold. Nothing for a KIP-848 group before librdkafka 2.10, which cannot ask.
  std::optional<std::set<topic_partition>> assigned{};
};

/// Joins no group. Calls block and fail as `cluster_client`'s do.
class group_inspector {
 public:
  /// From the settings that reach the cluster.
  group_inspector(const properties& settings, std::chrono::milliseconds timeout);
  group_inspector(const group_inspector&) = delete;
  group_inspector& operator=(const group_inspector&) = delete;
  ~group_inspector();

  /// The groups that this user may see.
  [[nodiscard]] std::map<std::string, group_presence> list();
  /// Describes a group, which need not exist.
  [[nodiscard]] group_description describe(const std::string& group);
  /// The partitions in which `group` has committed an offset.
  [[nodiscard]] std::set<topic_partition> committed(const std::string& group);

 private:
  std::unique_ptr<connection> link_;
  std::chrono::milliseconds timeout_;
};

}  // namespace troupe::kafka
