#include "kafka/topic_maker.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace troupe::kafka {
namespace {

constexpr int timeout_ms = 5'000;
constexpr const char* size_limit = "max.message.bytes";
constexpr std::int64_t room_for_headers = 4'096;

std::string with_room_for_headers(std::int64_t size) {
  return std::to_string(std::min<std::int64_t>(size + room_for_headers, INT32_MAX));
}

}  // namespace

topic_maker::topic_maker(properties settings, reporter& reports) : settings_{std::move(settings)}, reports_{reports} {
  settings_["allow.auto.create.topics"] = "false";
  settings_["enable.idempotence"] = "false";  // It produces nothing.
  settings_.erase("transactional.id");
}

core::topic_prepared topic_maker::prepare(const core::prepare_topic& request) {
  core::topic_prepared answer{request.topic};
  try {
    client_ = reports_.make_client(RD_KAFKA_PRODUCER, settings_, 0);
    if (const std::optional<shape> found = find(request.topic)) {
      answer.partitions = found->partitions;
    } else if (!is_embedded_broker(*client_)) {  // That one has no admin calls, and creates what a producer asks for.
      const shape wanted = find(request.model).value_or(shape{-1, -1});  // -1 is the brokers' default.
      properties configuration{{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}};
      if (std::int64_t largest = 0; absl::SimpleAtoi(setting_of(request.model, size_limit).value_or(""), &largest)) {
        configuration[size_limit] = with_room_for_headers(largest);
      }
      create(request.topic, wanted, configuration);
      reports_.log({log_level::info, fmt::format("created the topic {}, with unlimited retention", request.topic)});
      answer.partitions = wanted.partitions;
    }
  } catch (const std::runtime_error& error) {
    answer.error = error.what();
  }
  client_.reset();
  return answer;
}

std::int32_t topic_maker::prepare_changelog(const topic_partition& changelog, const std::string& model,
                                            std::size_t largest_record) {
  const std::string& topic = changelog.topic;
  client_ = reports_.make_client(RD_KAFKA_PRODUCER, settings_, 0);
  const absl::Cleanup disconnect = [this] { client_.reset(); };
  const std::optional<shape> found = find(topic);
  if (found && setting_of(topic, "cleanup.policy").value_or("compact") != "compact") {
    throw std::runtime_error{fmt::format("{} would delete old state; set its cleanup.policy to compact alone", topic)};
  }
  if (found && changelog.partition < found->partitions) return found->partitions;

  const std::optional<shape> wanted = find(model);
  if (!wanted) throw std::runtime_error{fmt::format("the brokers do not describe {}", model)};
  if (found) {
    grow(topic, wanted->partitions);
    if (find(topic).value_or(*found).partitions >= wanted->partitions) return wanted->partitions;
    throw std::runtime_error{
        fmt::format("{} has fewer partitions than {}; give it {}", topic, model, wanted->partitions)};
  }
  if (is_embedded_broker(*client_)) throw std::runtime_error{"the embedded broker has no changelogs; use Apache Kafka"};
  // Only closed segments are compacted, so small ones keep a restore short.
  create(topic, *wanted,
         {{"cleanup.policy", "compact"},
          {"delete.retention.ms", "86400000"},
          {"segment.bytes", "67108864"},
          {size_limit, with_room_for_headers(static_cast<std::int64_t>(largest_record))}});
  reports_.log({log_level::info, fmt::format("created the compacted topic {}", topic)});
  return wanted->partitions;
}

std::optional<topic_maker::shape> topic_maker::find(const std::string& topic) {
  const topic_ptr handle{rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr)};
  const rd_kafka_metadata_t* raw = nullptr;
  rd_kafka_resp_err_t error = rd_kafka_metadata(client_.get(), 0, handle.get(), &raw, timeout_ms);
  const metadata_ptr metadata{raw};
  if (metadata) error = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return std::nullopt;
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    throw std::runtime_error{fmt::format("this user may not use {}; create that topic and grant WRITE on it", topic)};
  }
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR || metadata->topics->partition_cnt == 0) {
    throw std::runtime_error{fmt::format("the brokers do not describe {}: {}", topic, rd_kafka_err2str(error))};
  }
  return shape{metadata->topics->partition_cnt, metadata->topics->partitions->replica_cnt};
}

// Nothing if this user may not read the topic's configuration.
std::optional<std::string> topic_maker::setting_of(const std::string& topic, std::string_view name) {
  const owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> request{
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str())};
  const queue_ptr replies{rd_kafka_queue_new(client_.get())};
  rd_kafka_ConfigResource_t* only = request.get();
  rd_kafka_DescribeConfigs(client_.get(), &only, 1, nullptr, replies.get());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), timeout_ms)};
  if (!reply || rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;

  std::size_t count = 0;
  const auto* const* topics =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
  const auto* const* entries = count == 1 ? rd_kafka_ConfigResource_configs(*topics, &count) : nullptr;
  for (const rd_kafka_ConfigEntry_t* entry : std::span{entries, entries == nullptr ? 0 : count}) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (rd_kafka_ConfigEntry_name(entry) == name && value != nullptr) return value;
  }
  return std::nullopt;
}

void topic_maker::create(const std::string& topic, shape wanted, const properties& configuration) {
  const auto refuse = [&](const char* why) {
    throw std::runtime_error{fmt::format("{} is missing and cannot be created ({}); create it", topic, why)};
  };
  std::array<char, 512> text{};
  const owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> request{
      rd_kafka_NewTopic_new(topic.c_str(), wanted.partitions, wanted.replicas, text.data(), text.size())};
  if (!request) refuse(text.data());
  for (const auto& [name, value] : configuration)
    rd_kafka_NewTopic_set_config(request.get(), name.c_str(), value.c_str());

  const queue_ptr replies{rd_kafka_queue_new(client_.get())};
  rd_kafka_NewTopic_t* only = request.get();
  rd_kafka_CreateTopics(client_.get(), &only, 1, nullptr, replies.get());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), timeout_ms)};
  if (!reply) refuse("no answer");
  if (rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) refuse(rd_kafka_event_error_string(reply.get()));

  std::size_t count = 0;
  const auto* const* results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  const rd_kafka_resp_err_t error = count == 1 ? rd_kafka_topic_result_error(*results) : RD_KAFKA_RESP_ERR__BAD_MSG;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    refuse(rd_kafka_err2str(error));
  }
}

// Another member may be first, so only a new look at the topic tells whether it has them.
void topic_maker::grow(const std::string& topic, std::int32_t partitions) {
  std::array<char, 512> text{};
  const owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> request{
      rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(partitions), text.data(), text.size())};
  if (!request) throw std::runtime_error{text.data()};
  const queue_ptr replies{rd_kafka_queue_new(client_.get())};
  rd_kafka_NewPartitions_t* only = request.get();
  rd_kafka_CreatePartitions(client_.get(), &only, 1, nullptr, replies.get());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), timeout_ms)};
}

}  // namespace troupe::kafka
