// Asks the leaders of many partitions at once where their logs end.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "kafka/client/handles.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::kafka {

/// What the leaders said.
struct leader_answers {
  std::map<topic_partition, log_end> ends{};  ///< For every partition of the topics that exist.
  bool leaders_moved = false;                 ///< Whether newer metadata may cure a problem.
};

/// Sends one request to each broker that `cluster` names as a leader in `topics`, and waits up to `timeout` in all.
leader_answers ask_leaders(rd_kafka_t& client, const rd_kafka_metadata_t& cluster, const std::set<std::string>& topics,
                           std::chrono::milliseconds timeout);

}  // namespace troupe::kafka
