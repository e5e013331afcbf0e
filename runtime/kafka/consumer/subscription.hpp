// What a consumer asks its group for.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "core/plan/plan.hpp"
#include "kafka/client/reporter.hpp"

namespace troupe::kafka {

/// The answer to `subscription::look`.
struct topics_listed {
  std::optional<std::set<std::string>> wanted;  ///< Nothing after an error.
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
};

/// Whether the group's control topic lets this member be in the group.
struct join_permit {
  bool may_join;
};

/// The routes' topics, by name. Troupe matches patterns itself, since librdkafka and the brokers would bring its own
/// topics into the group, where they would take the place of real partitions. Retry topics are no part of it: their
/// partitions follow those of their sources.
class subscription {
 public:
  subscription(core::plan_ptr plan, const properties& settings);

  /// There is a new client, which has subscribed to nothing.
  void restart();
  /// It starts out forbidden. Forbidding it unsubscribes `client`, if there is one, whose partitions are then revoked
  /// as in any rebalance before it leaves the group.
  void permit(bool may_join, rd_kafka_t* client);
  /// True once each time that `look` should be called.
  [[nodiscard]] bool take_turn(core::time_point now);
  /// Blocks if a route has a pattern. Any thread may call it.
  [[nodiscard]] topics_listed look(rd_kafka_t& client) const;
  /// Subscribes if the topics have changed. Returns why librdkafka refuses, if it does.
  [[nodiscard]] std::optional<std::string> update(rd_kafka_t& client, topics_listed listed, const reporter& reports);

 private:
  core::plan_ptr plan_;
  std::optional<std::chrono::milliseconds> interval_;  // Nothing if no route has a pattern.
  std::optional<std::set<std::string>> topics_;
  core::time_point next_look_{};
  bool may_join_ = false;
  std::atomic<bool> has_failed_{false};  // A large cluster may need more time.
};

/// Whether it uses `group.protocol=consumer`, under which the brokers set the session timeout.
bool speaks_kip_848(const properties& settings);

/// How long a member must stay away to get a new assignment. A classic group gives a static one its old partitions
/// back.
std::chrono::milliseconds time_to_be_forgotten(const properties& settings);

}  // namespace troupe::kafka
