#include "clients.hpp"

#include <array>
#include <stdexcept>
#include <tuple>

namespace race {
namespace {

void check(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw std::runtime_error{std::string{"cannot write a record: "} + rd_kafka_err2str(error)};
  }
}

}  // namespace

owned<rd_kafka_conf_t> make_conf(const std::string& brokers, const properties& settings) {
  owned<rd_kafka_conf_t> conf{rd_kafka_conf_new(), rd_kafka_conf_destroy};
  properties all = settings;
  all["bootstrap.servers"] = brokers;
  std::array<char, 512> problem{};
  for (const auto& [key, value] : all) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), problem.data(), problem.size()) != RD_KAFKA_CONF_OK) {
      throw std::invalid_argument{problem.data()};
    }
  }
  return conf;
}

owned<rd_kafka_t> make_client(rd_kafka_type_t type, owned<rd_kafka_conf_t> conf) {
  std::array<char, 512> problem{};
  owned<rd_kafka_t> client{rd_kafka_new(type, conf.get(), problem.data(), problem.size()), rd_kafka_destroy};
  if (!client) throw std::invalid_argument{problem.data()};
  std::ignore = conf.release();  // The client has taken it.
  return client;
}

writer::writer(const std::string& brokers, const std::string& topic, properties settings) {
  settings.insert(
      {{"enable.idempotence", "true"}, {"partitioner", "murmur2_random"}, {"delivery.report.only.error", "true"}});
  auto conf = make_conf(brokers, settings);
  rd_kafka_conf_set_opaque(conf.get(), &error_);
  rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* failed, void* error) {
    *static_cast<rd_kafka_resp_err_t*>(error) = failed->err;
  });
  client_ = make_client(RD_KAFKA_PRODUCER, std::move(conf));
  topic_.reset(rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr));
  if (!topic_) check(rd_kafka_last_error());
}

void writer::write(std::string_view key, std::string_view value, std::int32_t partition) {
  if (rd_kafka_produce(topic_.get(), partition, RD_KAFKA_MSG_F_COPY | RD_KAFKA_MSG_F_BLOCK,
                       const_cast<char*>(value.data()), value.size(), key.data(), key.size(), nullptr) != 0) {
    check(rd_kafka_last_error());
  }
}

// With no report for a success, nothing would wake one long flush.
void writer::flush() {
  while (rd_kafka_flush(client_.get(), 1) != RD_KAFKA_RESP_ERR_NO_ERROR) check(error_);
  check(error_);
}

}  // namespace race
