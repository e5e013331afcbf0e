#include "kafka/admin/log_ends.hpp"

#include "core/messages/ports.hpp"
#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

void add_partitions(rd_kafka_t& client, const std::string& topic, std::chrono::milliseconds timeout,
                    rd_kafka_topic_partition_list_t& into) {
  const std::string action = "find the partitions of " + topic;
  const topic_ptr handle{rd_kafka_topic_new(&client, topic.c_str(), nullptr)};
  const rd_kafka_metadata_t* answer = nullptr;
  check(rd_kafka_metadata(&client, 0, handle.get(), &answer, in_ms(timeout)), action);
  const metadata_ptr cluster{answer};
  for (const rd_kafka_metadata_topic_t& found : span_of(cluster->topics, cluster->topic_cnt)) {
    if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    check(found.err, action);
    for (const rd_kafka_metadata_partition_t& each : span_of(found.partitions, found.partition_cnt)) {
      rd_kafka_topic_partition_list_add(&into, topic.c_str(), each.id)->offset = RD_KAFKA_OFFSET_END;
    }
  }
}

}  // namespace

list_ptr read_ends(rd_kafka_t& client, const std::vector<std::string>& topics, std::chrono::milliseconds timeout) {
  list_ptr ends = make_list({});
  for (const std::string& topic : topics) add_partitions(client, topic, timeout, *ends);
  if (ends->cnt == 0) return ends;
  check(rd_kafka_offsets_for_times(&client, ends.get(), in_ms(timeout)), "find the end of " + topics.front());
  for (const rd_kafka_topic_partition_t& each : elements(*ends)) {
    if (each.err == RD_KAFKA_RESP_ERR_NO_ERROR && each.offset >= 0) continue;
    fail("find the end of " + core::to_string({each.topic, each.partition}),
         rd_kafka_err2str(each.err != RD_KAFKA_RESP_ERR_NO_ERROR ? each.err : RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE));
  }
  return ends;
}

void drop_events(rd_kafka_t& client) {
  for (const queue_ptr events{rd_kafka_queue_get_main(&client)}; event_ptr{rd_kafka_queue_poll(events.get(), 0)};) {
  }
}

}  // namespace troupe::kafka
