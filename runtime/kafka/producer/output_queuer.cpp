#include "kafka/producer/output_queuer.hpp"

#include <string>
#include <utility>

namespace troupe::kafka {
namespace {

// librdkafka holds the topic's lock meanwhile.
constexpr std::size_t largest_batch = 1'000;

void point_at(core::nullable_bytes bytes, void*& data, std::size_t& size) {
  if (!bytes) return;
  data = const_cast<char*>(bytes->data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): it only copies them.
  size = bytes->size();
}

}  // namespace

// `rd_kafka_produce_batch` takes neither headers nor timestamps.
void output_queuer::add(rd_kafka_t& producer, const core::packed_output& record, void* opaque) {
  const bool is_plain = record.headers().empty() && !record.time() && !record.partition();
  if (!is_plain || &producer != producer_ || record.topic() != topic_ || batch_.size() == largest_batch) flush();
  if (!is_plain) {
    if (const rd_kafka_resp_err_t error = produce(producer, record, opaque)) on_refusal_(opaque, error);
    return;
  }
  producer_ = &producer;
  topic_ = record.topic();
  rd_kafka_message_t& message = batch_.emplace_back();
  point_at(record.key(), message.key, message.key_len);
  point_at(record.value(), message.payload, message.len);
  message._private = opaque;
}

void output_queuer::flush() {
  if (batch_.empty()) return;
  const topic_ptr topic{rd_kafka_topic_new(producer_, std::string{std::exchange(topic_, {})}.c_str(), nullptr)};
  const rd_kafka_resp_err_t no_topic = topic ? RD_KAFKA_RESP_ERR_NO_ERROR : rd_kafka_last_error();
  if (topic) {
    rd_kafka_produce_batch(topic.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, batch_.data(),
                           static_cast<int>(batch_.size()));
  }
  for (const rd_kafka_message_t& each : batch_) {
    if (!topic || each.err != RD_KAFKA_RESP_ERR_NO_ERROR) on_refusal_(each._private, topic ? each.err : no_topic);
  }
  batch_.clear();
}

}  // namespace troupe::kafka
