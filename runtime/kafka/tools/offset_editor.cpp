#include "kafka/tools/offset_editor.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/messages/ports.hpp"
#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

properties for_editing_offsets(properties settings) {
  detach_from_group(settings);
  return settings;
}

std::string why_offset_is_refused(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || error == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS) {
    return "a member has joined the group meanwhile; try again";
  }
  if (error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED || error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    return "this user may not; grant it READ on the group and its topics";
  }
  return rd_kafka_err2str(error);
}

}  // namespace

offset_editor::offset_editor(properties settings, std::chrono::milliseconds timeout)
    : link_{std::make_unique<connection>(RD_KAFKA_CONSUMER, for_editing_offsets(std::move(settings)))},
      timeout_{timeout} {}

offset_editor::~offset_editor() = default;

std::map<topic_partition, std::int64_t> offset_editor::offsets_at(std::span<const topic_partition> partitions,
                                                                  timestamp time) {
  const list_ptr list = make_list(partitions);
  // A negative time would ask for the log's start or end.
  for (auto& each : elements(*list)) each.offset = std::max<std::int64_t>(time.time_since_epoch().count(), 0);
  check(rd_kafka_offsets_for_times(link_->client.get(), list.get(), in_ms(timeout_)), "find the offsets of that time");
  std::map<topic_partition, std::int64_t> found;
  for (const auto& each : elements(*list)) {
    check(each.err, "find that time in " + core::to_string({each.topic, each.partition}));
    if (each.offset >= 0) found[{each.topic, each.partition}] = each.offset;
  }
  return found;
}

std::map<topic_partition, std::string> offset_editor::set(const std::string& group,
                                                          const std::map<topic_partition, committed_offset>& commits) {
  const list_ptr list = make_list({});
  for (const auto& [source, commit] : commits) {
    auto* element = rd_kafka_topic_partition_list_add(list.get(), source.topic.c_str(), source.partition);
    element->offset = commit.offset;
    element->metadata = strdup(commit.metadata.c_str());  // The list frees it.
    element->metadata_size = commit.metadata.size();
  }
  const owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> request{
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), list.get())};
  auto* only = request.get();
  const event_ptr answer = link_->answer_to(
      [&](auto* client, auto* answers) { rd_kafka_AlterConsumerGroupOffsets(client, &only, 1, nullptr, answers); },
      timeout_, fmt::format("tell whether the offsets of {} are set; 'troupe lag' shows them", group));

  rd_kafka_resp_err_t whole = rd_kafka_event_error(answer.get());
  const rd_kafka_topic_partition_list_t* results = nullptr;
  if (whole == RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::size_t count = 0;
    const rd_kafka_group_result_t* result = *rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(answer.get()), &count);
    whole = rd_kafka_error_code(rd_kafka_group_result_error(result));
    results = rd_kafka_group_result_partitions(result);
  }
  std::map<topic_partition, std::string> refused;
  for (const auto& [source, commit] : commits) {
    const rd_kafka_topic_partition_t* own =
        results != nullptr ? rd_kafka_topic_partition_list_find(results, source.topic.c_str(), source.partition)
                           : nullptr;
    rd_kafka_resp_err_t error = whole;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) error = own != nullptr ? own->err : RD_KAFKA_RESP_ERR__PARTIAL;
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) refused[source] = why_offset_is_refused(error);
  }
  return refused;
}

}  // namespace troupe::kafka
