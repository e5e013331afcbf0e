#include "support/admin.hpp"

#include <librdkafka/rdkafka.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "kafka/tools/cluster_client.hpp"
#include "support/kafka_address.hpp"
#include "support/waiting.hpp"
#include "workers/owned.hpp"

namespace troupe::test {
namespace {

using workers::owned;
using client = owned<rd_kafka_t, rd_kafka_destroy>;
using event = owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using list = owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

constexpr int timeout_ms = 120'000;

void check(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error{rd_kafka_err2str(error)};
}

void check(rd_kafka_error_t* made) {
  const owned<rd_kafka_error_t, rd_kafka_error_destroy> error{made};
  if (error) throw std::runtime_error{rd_kafka_error_string(made)};
}

client connect(rd_kafka_type_t type, kafka::properties settings = {}) {
  settings["bootstrap.servers"] = kafka_bootstrap();
  owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf{rd_kafka_conf_new()};
  for (const auto& [key, value] : settings) rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), nullptr, 0);
  std::array<char, 512> problem{};
  client made{rd_kafka_new(type, conf.get(), problem.data(), problem.size())};
  if (!made) throw std::runtime_error{problem.data()};
  std::ignore = conf.release();  // The client has taken it.
  return made;
}

void ask(const std::function<void(rd_kafka_t*, rd_kafka_queue_t*)>& send) {
  const client admin = connect(RD_KAFKA_PRODUCER);
  const owned<rd_kafka_queue_t, rd_kafka_queue_destroy> replies{rd_kafka_queue_new(admin.get())};
  send(admin.get(), replies.get());
  const event reply{rd_kafka_queue_poll(replies.get(), timeout_ms)};
  check(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
}

list list_of(const std::map<topic_partition, std::int64_t>& offsets) {
  list made{rd_kafka_topic_partition_list_new(0)};
  for (const auto& [where, offset] : offsets) {
    rd_kafka_topic_partition_list_add(made.get(), where.topic.c_str(), where.partition)->offset = offset;
  }
  return made;
}

void await(const std::function<bool(kafka::cluster_client&)>& done) {
  kafka::cluster_client cluster{kafka_bootstrap()};
  if (!eventually([&] { return done(cluster); })) throw std::runtime_error{"the brokers have not made the change"};
}

}  // namespace

void set_topic_config(const std::string& topic, const std::string& name, const std::string& value) {
  const owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> request{
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str())};
  rd_kafka_ConfigResource_t* only = request.get();
  check(rd_kafka_ConfigResource_add_incremental_config(only, name.c_str(), RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET,
                                                       value.c_str()));
  ask([&](rd_kafka_t* admin, rd_kafka_queue_t* replies) {
    rd_kafka_IncrementalAlterConfigs(admin, &only, 1, nullptr, replies);
  });
  await([&](kafka::cluster_client& cluster) { return cluster.topic_config(topic).at(name) == value; });
}

void delete_records_before(const topic_partition& where, std::int64_t offset) {
  const owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> request{
      rd_kafka_DeleteRecords_new(list_of({{where, offset}}).get())};
  rd_kafka_DeleteRecords_t* only = request.get();
  ask([&](rd_kafka_t* admin, rd_kafka_queue_t* replies) { rd_kafka_DeleteRecords(admin, &only, 1, nullptr, replies); });
}

void grow_topic(const std::string& topic, int partitions) {
  const owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> request{
      rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(partitions), nullptr, 0)};
  rd_kafka_NewPartitions_t* only = request.get();
  ask([&](rd_kafka_t* admin, rd_kafka_queue_t* replies) {
    rd_kafka_CreatePartitions(admin, &only, 1, nullptr, replies);
  });
  await([&](kafka::cluster_client& cluster) { return cluster.describe().topics.at(topic) == partitions; });
}

void allow_guest(right what, const std::string& prefix) {
  const bool reads = what == right::read;
  for (const auto kind :
       {RD_KAFKA_RESOURCE_TOPIC, reads ? RD_KAFKA_RESOURCE_GROUP : RD_KAFKA_RESOURCE_TRANSACTIONAL_ID}) {
    const owned<rd_kafka_AclBinding_t, rd_kafka_AclBinding_destroy> request{
        rd_kafka_AclBinding_new(kind, prefix.c_str(), RD_KAFKA_RESOURCE_PATTERN_PREFIXED, "User:guest", "*",
                                reads ? RD_KAFKA_ACL_OPERATION_READ : RD_KAFKA_ACL_OPERATION_WRITE,
                                RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0)};
    rd_kafka_AclBinding_t* only = request.get();
    ask([&](rd_kafka_t* admin, rd_kafka_queue_t* replies) { rd_kafka_CreateAcls(admin, &only, 1, nullptr, replies); });
  }
}

std::optional<std::int32_t> committed_epoch(const std::string& group, const topic_partition& where) {
  const client reader = connect(RD_KAFKA_CONSUMER, {{"group.id", group}});
  const list wanted = list_of({{where, RD_KAFKA_OFFSET_INVALID}});
  check(rd_kafka_committed(reader.get(), wanted.get(), timeout_ms));
  const std::int32_t epoch = rd_kafka_topic_partition_get_leader_epoch(wanted->elems);
  return epoch < 0 ? std::nullopt : std::optional{epoch};
}

transactional_client::transactional_client(const std::string& id)
    : producer_{connect(RD_KAFKA_PRODUCER, {{"transactional.id", id}, {"transaction.timeout.ms", "300000"}})} {
  check(rd_kafka_init_transactions(producer_.get(), timeout_ms));
}

void transactional_client::begin() {
  if (!std::exchange(is_open_, true)) check(rd_kafka_begin_transaction(producer_.get()));
}

void transactional_client::write(const output& record) {
  begin();
  const owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic{
      rd_kafka_topic_new(producer_.get(), record.topic.c_str(), nullptr)};
  std::optional<std::string> value = record.value;
  const std::string& key = record.key.value();
  if (rd_kafka_produce(topic.get(), record.partition.value(), RD_KAFKA_MSG_F_COPY, value ? value->data() : nullptr,
                       value ? value->size() : 0, key.data(), key.size(), nullptr) != 0) {
    check(rd_kafka_last_error());
  }
  check(rd_kafka_flush(producer_.get(), timeout_ms));
}

void transactional_client::send_offsets(const std::string& group,
                                        const std::map<topic_partition, std::int64_t>& offsets) {
  begin();
  const owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> nobody{
      rd_kafka_consumer_group_metadata_new(group.c_str())};
  check(rd_kafka_send_offsets_to_transaction(producer_.get(), list_of(offsets).get(), nobody.get(), timeout_ms));
}

bool transactional_client::commit() {
  is_open_ = false;
  return !owned<rd_kafka_error_t, rd_kafka_error_destroy>{rd_kafka_commit_transaction(producer_.get(), timeout_ms)};
}

void transactional_client::abort() {
  is_open_ = false;
  check(rd_kafka_abort_transaction(producer_.get(), timeout_ms));
}

}  // namespace troupe::test
