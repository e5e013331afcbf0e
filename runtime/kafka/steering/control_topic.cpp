#include "kafka/steering/control_topic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "kafka/admin/topic_admin.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/consumer/log_ids.hpp"

namespace troupe::kafka {
namespace {

using core::control_access;

constexpr const char* cannot_read_orders = "this user may not read it; to steer the group, grant READ and WRITE on it";

properties for_reading_orders(properties settings) {
  detach_from_group(settings);
  settings.erase("client.rack");  // A replica may lack the latest order.
  settings["auto.offset.reset"] = "error";
  settings["enable.partition.eof"] = "true";
  settings["isolation.level"] = "read_uncommitted";
  settings["fetch.min.bytes"] = "1";
  settings["fetch.wait.max.ms"] = "100";
  settings["fetch.error.backoff.ms"] = "100";
  return settings;
}

// A record that is written twice in a row does no harm, so this needs no right to idempotence.
properties for_writing_orders(properties settings) {
  settings.erase("transactional.id");
  settings["enable.idempotence"] = "false";
  settings["acks"] = "all";
  settings["max.in.flight.requests.per.connection"] = "1";
  settings["linger.ms"] = "0";
  settings["message.timeout.ms"] = "10000";
  return without_auto_creation(std::move(settings));
}

void check_control_topic(topic_admin& admin, const std::string& topic, topic_admin::shape found) {
  if (found.partitions < core::control_partitions) {
    throw std::runtime_error{fmt::format("{} has 1 partition; give it 2, or delete it", topic)};
  }
  const topic_admin::configuration settings =
      admin.is_embedded() ? topic_admin::configuration{}
                          : admin.configuration_of(topic).value_or(topic_admin::configuration{});
  if (const auto policy = settings.find("cleanup.policy");
      policy != settings.end() && policy->second.value != "compact") {
    throw std::runtime_error{fmt::format("{} would forget its orders; set its cleanup.policy to compact alone", topic)};
  }
}

}  // namespace

struct control_topic::state {
  explicit state(control_address given) : address{std::move(given)} {}
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  state(state&&) = delete;
  state& operator=(state&&) = delete;
  ~state() {
    for (std::int32_t each = 0; queue && each < core::control_partitions; ++each) {
      rd_kafka_consume_stop(topic.get(), each);
    }
  }

  rd_kafka_t& client() {
    if (!reader) reader.emplace(RD_KAFKA_CONSUMER, for_reading_orders(address.consumer));
    if (!topic) topic.reset(rd_kafka_topic_new(reader->client.get(), address.topic.c_str(), nullptr));
    rd_kafka_poll(reader->client.get(), 0);
    return *reader->client;
  }

  // A client that has failed may go on taking the topic for missing or forbidden, so the next write gets a new one.
  void check_writes() {
    const rd_kafka_resp_err_t error = writer->undelivered;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    writer.reset();
    const std::string text = fmt::format("cannot write to {}: {}", address.topic, delivery_problem(error));
    if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) throw writing_refused{text};
    throw cluster_error{text};
  }

  // librdkafka would fetch the same batch for ever, and names only its first offset.
  void pass_damage(const rd_kafka_message_t& error) {
    std::int64_t& next = past_damage[error.partition];
    next = std::max(next, error.offset) + 1;
    rd_kafka_seek(topic.get(), error.partition, next, 0);
  }

  control_address address;
  std::map<std::int32_t, std::int64_t> past_damage;  // By partition.
  std::optional<connection> writer;
  std::optional<connection> reader;
  topic_ptr topic;
  queue_ptr queue;
  bool was_absent = false;
};

control_topic::control_topic(control_address address) : state_{std::make_unique<state>(std::move(address))} {}

control_topic::~control_topic() = default;

control_topic::finding control_topic::look(std::chrono::milliseconds timeout) {
  rd_kafka_t& client = state_->client();
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_metadata(&client, 0, state_->topic.get(), &answer, in_ms(timeout));
  const metadata_ptr cluster{answer};
  if (!cluster) {
    const std::string& trouble = state_->reader->trouble;
    return {control_access::unknown, trouble.empty() ? rd_kafka_err2str(error) : trouble,
            error == RD_KAFKA_RESP_ERR__TIMED_OUT};
  }
  const rd_kafka_resp_err_t code =
      cluster->topic_cnt == 1 ? cluster->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE) {
    return {control_access::reading};
  }
  state_->was_absent = true;
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return {control_access::missing};
  return {control_access::unavailable,
          code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED
              ? cannot_read_orders
              : fmt::format("the brokers refuse it ({}); see their logs", rd_kafka_err2str(code))};
}

bool control_topic::is_embedded() { return is_embedded_broker(state_->client(), std::chrono::milliseconds{0}); }

std::map<std::string, std::int32_t> control_topic::count_partitions(const std::set<std::string>& topics,
                                                                    std::chrono::milliseconds timeout) {
  return survey_logs(state_->client(), topics, timeout).present;
}

std::map<std::string, std::int32_t> control_topic::count_all_partitions(std::chrono::milliseconds timeout) {
  const rd_kafka_metadata_t* answer = nullptr;
  rd_kafka_metadata(&state_->client(), 1, nullptr, &answer, in_ms(timeout));
  const metadata_ptr cluster{answer};
  std::map<std::string, std::int32_t> counts;
  if (!cluster) return counts;
  for (const rd_kafka_metadata_topic_t& each : span_of(cluster->topics, cluster->topic_cnt))
    counts[each.topic] = each.partition_cnt;
  return counts;
}

void control_topic::start_reading() {
  if (state_->was_absent) {  // A client remembers that for a while.
    state_->topic.reset();
    state_->reader.reset();
  }
  state_->queue.reset(rd_kafka_queue_new(&state_->client()));
  rd_kafka_consume_start_queue(state_->topic.get(), core::orders_partition, RD_KAFKA_OFFSET_BEGINNING,
                               state_->queue.get());
  rd_kafka_consume_start_queue(state_->topic.get(), core::summaries_partition, RD_KAFKA_OFFSET_END,
                               state_->queue.get());
}

control_topic::event control_topic::poll(std::chrono::milliseconds wait) {
  rd_kafka_poll(state_->reader->client.get(), 0);
  const message_ptr message{rd_kafka_consume_queue(state_->queue.get(), in_ms(wait))};
  if (!message) return {};
  const bool has_orders = message->partition == core::orders_partition;
  switch (message->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
      return core::control_record{message->partition, nullable(message->key, message->key_len).value_or(""),
                                  nullable(message->payload, message->len), message->offset};
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      return has_orders ? event{orders_read{}} : event{};
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return reading_refused{cannot_read_orders};
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      state_->pass_damage(*message);
      return batch_damaged{fmt::format("a damaged batch of partition {} is ignored ({})", message->partition,
                                       rd_kafka_message_errstr(message.get()))};
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      if (!has_orders) return {};  // Someone has made it with one partition. Its orders still count.
      [[fallthrough]];
    default:
      fail("read " + state_->address.topic, rd_kafka_message_errstr(message.get()));
  }
}

void control_topic::post(const core::control_record& record) {
  std::optional<connection>& writer = state_->writer;
  if (!writer) writer.emplace(RD_KAFKA_PRODUCER, for_writing_orders(state_->address.producer));
  rd_kafka_poll(writer->client.get(), 0);
  const core::packed_output packed{
      output{.topic = state_->address.topic, .key = record.key, .value = record.value, .partition = record.partition}};
  if (writer->undelivered == RD_KAFKA_RESP_ERR_NO_ERROR)
    writer->undelivered = produce(*writer->client, packed, nullptr);
  state_->check_writes();
}

void control_topic::flush(std::chrono::milliseconds timeout) {
  std::optional<connection>& writer = state_->writer;
  if (!writer) return;
  if (rd_kafka_flush(writer->client.get(), in_ms(timeout)) == RD_KAFKA_RESP_ERR_NO_ERROR) return state_->check_writes();
  writer.reset();
  fail("write to " + state_->address.topic, "no answer came in time, so it may have been written or not");
}

void provide_control_topic(const control_address& address, const std::string& model, const std::atomic<bool>& closing) {
  reporter silent{[](const core::log_line& /*line*/) {}};
  topic_admin admin{address.producer, silent, closing};
  if (const auto found = admin.find(address.topic)) return check_control_topic(admin, address.topic, *found);
  if (admin.is_embedded()) {
    throw std::runtime_error{
        fmt::format("'troupe broker' creates no topic; start it with --topic {}:2", address.topic)};
  }
  topic_admin::shape shape{core::control_partitions};
  if (const auto like = model.empty() ? std::nullopt : admin.find(model)) shape.replicas = like->replicas;
  try {
    // Only closed segments are compacted, and members write all the time.
    admin.create(address.topic, shape,
                 {{"cleanup.policy", "compact"}, {"segment.bytes", "16777216"}, {"delete.retention.ms", "3600000"}});
  } catch (const topic_admin::settings_refused&) {
    admin.create(address.topic, shape, {{"cleanup.policy", "compact"}});
  }
}

}  // namespace troupe::kafka
