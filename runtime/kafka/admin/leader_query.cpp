#include "kafka/admin/leader_query.hpp"

#include <fmt/core.h>

#include <future>

#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

bool is_leader_moving(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION || error == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
         error == RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE || error == RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH ||
         error == RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH || error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

}  // namespace

leader_answers ask_leaders(rd_kafka_t& client, const rd_kafka_metadata_t& cluster, const std::set<std::string>& topics,
                           std::chrono::milliseconds timeout) {
  leader_answers found;
  std::map<std::int32_t, list_ptr> by_leader;
  for (const auto& topic : span_of(cluster.topics, cluster.topic_cnt)) {
    if (!topics.contains(topic.topic)) continue;
    for (const auto& partition : span_of(topic.partitions, topic.partition_cnt)) {
      if (partition.leader < 0) {
        found.ends[{topic.topic, partition.id}].problem = "it has no leader; start a broker that holds a replica of it";
        continue;
      }
      list_ptr& list = by_leader[partition.leader];
      if (!list) list = make_list({});
      rd_kafka_topic_partition_list_add(list.get(), topic.topic, partition.id)->offset = RD_KAFKA_OFFSET_END;
    }
  }

  // One call could ask them all, but would lose every answer if one broker failed.
  std::map<std::int32_t, std::future<rd_kafka_resp_err_t>> calls;
  for (const auto& [leader, list] : by_leader) {
    calls[leader] = std::async(std::launch::async, rd_kafka_offsets_for_times, &client, list.get(), in_ms(timeout));
  }
  for (auto& [leader, call] : calls) {
    const rd_kafka_resp_err_t whole = call.get();
    for (const auto& each : elements(*by_leader.at(leader))) {
      rd_kafka_resp_err_t error = whole != RD_KAFKA_RESP_ERR_NO_ERROR ? whole : each.err;
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR && each.offset < 0) error = RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
      log_end& end = found.ends[{each.topic, each.partition}];
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        end.offset = each.offset;
      } else {
        end.problem = fmt::format("its leader, broker {}, did not tell it: {}", leader, rd_kafka_err2str(error));
        found.leaders_moved = found.leaders_moved || is_leader_moving(error);
      }
    }
  }
  return found;
}

}  // namespace troupe::kafka
