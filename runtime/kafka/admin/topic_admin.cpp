#include "kafka/admin/topic_admin.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>
#include <thread>

#include "core/plan/group_topics.hpp"
#include "kafka/admin/log_ends.hpp"
#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto timeout = 5s;
constexpr auto time_to_auto_create = 1s;
constexpr auto between_looks = 50ms;

struct described {
  rd_kafka_resp_err_t error;
  topic_admin::shape shape{};
};

described describe(rd_kafka_t& client, const std::string& topic, const std::atomic<bool>& closing) {
  const topic_ptr handle{rd_kafka_topic_new(&client, topic.c_str(), nullptr)};
  const rd_kafka_metadata_t* raw = nullptr;
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR__TRANSPORT;
  // The call cannot be cut short, so the first tries are brief.
  for (auto wait = 250ms; raw == nullptr && !closing && wait < timeout; wait *= 2) {
    error = rd_kafka_metadata(&client, 0, handle.get(), &raw, in_ms(wait));
  }
  const metadata_ptr metadata{raw};
  if (!metadata) return {error};
  if (metadata->topic_cnt != 1) return {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
  const rd_kafka_metadata_topic_t& only = *metadata->topics;
  if (only.err != RD_KAFKA_RESP_ERR_NO_ERROR) return {only.err};
  if (only.partition_cnt == 0) return {RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE};
  return {RD_KAFKA_RESP_ERR_NO_ERROR, {only.partition_cnt, only.partitions->replica_cnt}};
}

// Kafka takes '.' and '_' for the same, so a valid name can collide with another topic's.
const char* fix_for_creation(const std::string& topic, rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return "create it, or grant this user CREATE on it";
  if (error != RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) return "create it";
  return core::is_retry_topic(topic) || core::is_changelog_topic(topic) || core::is_control_topic(topic)
             ? "set troupe.group.alias to another name for the group, and give that to the troupe command as --alias"
             : "give the route another dead_letter_topic";
}

}  // namespace

topic_admin::topic_admin(properties settings, reporter& reports, const std::atomic<bool>& closing)
    : settings_{std::move(settings)}, reports_{reports}, closing_{closing} {
  settings_["allow.auto.create.topics"] = "false";
  settings_["enable.idempotence"] = "false";
  settings_["message.timeout.ms"] = std::to_string(in_ms(timeout));
  settings_["linger.ms"] = "0";
  settings_.erase("transactional.id");
}

rd_kafka_t& topic_admin::client() {
  if (!client_) client_ = reports_.make_client(RD_KAFKA_PRODUCER, settings_, RD_KAFKA_EVENT_DR);
  drop_events(*client_);
  return *client_;
}

event_ptr topic_admin::await(rd_kafka_queue_t& replies) const {
  for (const auto end = clock::now() + timeout; !closing_ && clock::now() < end;) {
    if (event_ptr reply{rd_kafka_queue_poll(&replies, in_ms(100ms))}) return reply;
  }
  return nullptr;
}

std::optional<topic_admin::shape> topic_admin::find(const std::string& topic) {
  const auto [error, found] = describe(client(), topic, closing_);
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return found;
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return std::nullopt;
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    throw std::runtime_error{fmt::format("this user may not use {}; create that topic and grant WRITE on it", topic)};
  }
  throw std::runtime_error{fmt::format("the brokers do not describe {}: {}", topic, rd_kafka_err2str(error))};
}

// The client that may create it is gone afterwards. Otherwise it would do so again whenever the topic is deleted.
std::optional<topic_admin::shape> topic_admin::find_or_auto_create(const std::string& topic) {
  if (const std::optional<shape> found = find(topic)) return found;
  properties creating = settings_;
  creating["allow.auto.create.topics"] = "true";
  const client_ptr creator = reports_.make_client(RD_KAFKA_PRODUCER, creating, 0);
  for (core::time_point end = core::never; !closing_ && clock::now() < end;
       std::this_thread::sleep_for(between_looks)) {
    const auto [error, found] = describe(*creator, topic, closing_);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return found;
    end = std::min(end, clock::now() + time_to_auto_create);
  }
  return std::nullopt;
}

std::optional<topic_admin::configuration> topic_admin::configuration_of(const std::string& topic) {
  const owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> request{
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str())};
  const queue_ptr replies{rd_kafka_queue_new(&client())};
  rd_kafka_ConfigResource_t* only = request.get();
  rd_kafka_DescribeConfigs(client_.get(), &only, 1, nullptr, replies.get());
  const event_ptr reply = await(*replies);
  rd_kafka_resp_err_t error = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* const* topics = nullptr;
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    topics = rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
    error = count == 1 ? rd_kafka_ConfigResource_error(*topics) : RD_KAFKA_RESP_ERR__BAD_MSG;
  }
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || error == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE ||
      error == RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION || error == RD_KAFKA_RESP_ERR_POLICY_VIOLATION) {
    return std::nullopt;
  }
  check(error, "read the settings of " + topic);

  configuration found;
  const auto* const* entries = rd_kafka_ConfigResource_configs(*topics, &count);
  for (const rd_kafka_ConfigEntry_t* entry : span_of(entries, entries == nullptr ? 0 : count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry)) {
      found[rd_kafka_ConfigEntry_name(entry)] = {
          value, rd_kafka_ConfigEntry_source(entry) == RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG};
    }
  }
  return found;
}

bool topic_admin::refuses_null_keys(const topic_partition& where) {
  disconnect();  // A client remembers for a while that a topic was missing.
  const std::string action = "write to " + where.topic;
  const queue_ptr events{rd_kafka_queue_get_main(&client())};
  check(produce(*client_, core::packed_output{output{.topic = where.topic, .partition = where.partition}}, nullptr),
        action);
  while (const event_ptr event = await(*events)) {
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) continue;
    const rd_kafka_resp_err_t error = rd_kafka_event_message_next(event.get())->err;
    if (error == RD_KAFKA_RESP_ERR_INVALID_RECORD) return true;
    check(error, action);
    return false;
  }
  fail(action, "no answer");
}

void topic_admin::create(const std::string& topic, shape wanted, const properties& settings) {
  const auto refuse = [&](const char* why, rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR) {
    const std::string text =
        fmt::format("{} is missing and cannot be created ({}); {}", topic, why, fix_for_creation(topic, code));
    if (code == RD_KAFKA_RESP_ERR_INVALID_CONFIG || code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION) {
      throw settings_refused{text, why};
    }
    throw std::runtime_error{text};
  };
  std::array<char, 512> text{};
  const owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> request{
      rd_kafka_NewTopic_new(topic.c_str(), wanted.partitions, wanted.replicas, text.data(), text.size())};
  if (!request) refuse(text.data());
  for (const auto& [name, value] : settings) rd_kafka_NewTopic_set_config(request.get(), name.c_str(), value.c_str());

  const queue_ptr replies{rd_kafka_queue_new(&client())};
  rd_kafka_NewTopic_t* only = request.get();
  rd_kafka_CreateTopics(client_.get(), &only, 1, nullptr, replies.get());
  const event_ptr reply = await(*replies);
  if (!reply) refuse("no answer");
  if (rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) refuse(rd_kafka_event_error_string(reply.get()));

  std::size_t count = 0;
  const auto* const* results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  const rd_kafka_resp_err_t error = count == 1 ? rd_kafka_topic_result_error(*results) : RD_KAFKA_RESP_ERR__BAD_MSG;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    const char* const reason = count == 1 ? rd_kafka_topic_result_error_string(*results) : nullptr;
    refuse(reason != nullptr ? reason : rd_kafka_err2str(error), error);
  }
  // Brokers take a moment to learn of it, and a client that asks too early takes it for missing for seconds.
  for (const auto end = clock::now() + timeout; !closing_ && clock::now() < end;) {
    if (describe(*client_, topic, closing_).error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    std::this_thread::sleep_for(between_looks);
  }
}

void topic_admin::grow(const std::string& topic, std::int32_t partitions) {
  std::array<char, 512> text{};
  const owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> request{
      rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(partitions), text.data(), text.size())};
  if (!request) throw std::runtime_error{text.data()};
  const queue_ptr replies{rd_kafka_queue_new(&client())};
  rd_kafka_NewPartitions_t* only = request.get();
  rd_kafka_CreatePartitions(client_.get(), &only, 1, nullptr, replies.get());
  std::ignore = await(*replies);
}

}  // namespace troupe::kafka
