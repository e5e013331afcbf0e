#include "kafka/offsets.hpp"

#include <cstring>
#include <map>

namespace troupe::kafka {

rd_kafka_resp_err_t read_committed(rd_kafka_t& client, std::span<core::assignment> partitions,
                                   std::chrono::milliseconds timeout) {
  std::vector<topic_partition> names;
  std::map<topic_partition, core::assignment*> by_name;
  for (core::assignment& each : partitions) by_name[names.emplace_back(each.source)] = &each;
  const list_ptr list = make_list(names);
  const rd_kafka_resp_err_t error = rd_kafka_committed(&client, list.get(), static_cast<int>(timeout.count()));
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return error;

  for (const rd_kafka_topic_partition_t& each : elements(*list)) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR) return each.err;
    core::assignment& read = *by_name.at({each.topic, each.partition});
    if (each.offset >= 0) read.committed = each.offset;
    if (each.metadata != nullptr) read.metadata.assign(static_cast<const char*>(each.metadata), each.metadata_size);
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

rd_kafka_resp_err_t start_commit(rd_kafka_t& client, std::span<const core::commit_entry> entries,
                                 rd_kafka_queue_t& replies) {
  const list_ptr list = make_list({});
  for (const core::commit_entry& each : entries) {
    auto* element = rd_kafka_topic_partition_list_add(list.get(), each.source.topic.c_str(), each.source.partition);
    element->offset = each.next;
    element->metadata = strdup(each.metadata.c_str());  // The list frees it.
    element->metadata_size = each.metadata.size();
  }
  return rd_kafka_commit_queue(&client, list.get(), &replies, nullptr, nullptr);
}

core::commit_answered read_commit_result(rd_kafka_event_t& event, core::actor_id ticket) {
  rd_kafka_resp_err_t error = rd_kafka_event_error(&event);
  core::commit_answered answer{ticket, error == RD_KAFKA_RESP_ERR_NO_ERROR};
  if (const rd_kafka_topic_partition_list_t* list = rd_kafka_event_topic_partition_list(&event)) {
    for (const rd_kafka_topic_partition_t& each : elements(*list)) {
      if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE)
        error = each.err;
    }
  }
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) answer.error = rd_kafka_err2str(error);
  answer.metadata_too_large = error == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE;
  return answer;
}

}  // namespace troupe::kafka
