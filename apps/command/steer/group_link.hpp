// What the commands that steer a group share: their flags, the group and its control topic.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "command/common/console.hpp"
#include "command/common/parser.hpp"
#include "command/steer/roll_call.hpp"
#include "core/plan/group_topics.hpp"
#include "kafka/steering/control_topic.hpp"

namespace troupe::steer {

/// Which group, and who asks.
struct group_request {
  std::string group{};
  std::optional<std::string> alias{};
  std::optional<std::string> by{};
  std::chrono::seconds timeout{10};

  /// Adds GROUP, the settings, `--alias` and `--timeout`.
  void add_flags(command::parser& flags);
  /// Adds `--by`.
  void add_author(command::parser& flags);
  /// After parsing. Nothing if the settings have problems, which it has then noted.
  [[nodiscard]] std::optional<config::resolved> read_settings(const command::parser& flags,
                                                              command::console& out) const;
};

/// Every call blocks, and throws `std::runtime_error` with the cause.
class group_link {
 public:
  /// Reaches the cluster.
  group_link(const group_request& asked, const config::resolved& settings, command::console& out);

  [[nodiscard]] const std::string& group() const { return asked_.group; }
  [[nodiscard]] const core::group_topics& names() const { return names_; }
  [[nodiscard]] const std::string& control_topic() const { return address_.topic; }
  /// The partition count of each topic that this user may see.
  [[nodiscard]] const std::map<std::string, int>& topics() const { return topics_; }
  [[nodiscard]] kafka::cluster_client& cluster() { return cluster_; }
  [[nodiscard]] kafka::group_description describe() { return groups_.describe(asked_.group); }
  [[nodiscard]] std::map<topic_partition, kafka::committed_offset> commits() { return groups_.offsets(asked_.group); }
  /// The topics in which the group has a commit or an assignment.
  [[nodiscard]] std::set<std::string> topics_read();
  /// Says that there is no such group, with the nearest name, or else with `otherwise`.
  [[noreturn]] void refuse_unknown(std::string_view otherwise);

  /// Reads the orders. False if there is no control topic.
  bool open();
  /// Likewise, but creates the topic if need be, and checks it.
  void provide();
  /// These need one of the two above. `give` signs the order, and returns once it has read it back.
  void give(core::group_order order);
  /// Waits until every member obeys all orders so far, or for the timeout.
  [[nodiscard]] roll_call await_members();
  /// Reads on for this long.
  void listen(std::chrono::milliseconds time);
  [[nodiscard]] const core::control_log& log() const { return log_; }

 private:
  void refuse_other_alias(const std::set<std::string>& read) const;
  // What has been read, if anything.
  struct reading {
    bool is_at_end = false;
    std::optional<core::group_order> order{};
  };
  reading read_one();
  void read_orders();

  group_request asked_;
  command::console& out_;
  core::group_topics names_;
  kafka::control_address address_;
  kafka::cluster_client cluster_;
  kafka::group_inspector groups_;
  std::map<std::string, int> topics_;
  std::optional<kafka::control_topic> topic_;
  core::control_log log_;
  std::set<std::string> damaged_keys_;
};

}  // namespace troupe::steer
