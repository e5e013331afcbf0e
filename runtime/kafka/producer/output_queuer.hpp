// How outputs get into librdkafka's queues.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/attempt/packed_output.hpp"
#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// Queues copies of outputs, in the order given within each partition, and never blocks. It goes partition by
/// partition where it can: librdkafka then takes them at half the cost, and sends the first partition's while the
/// others are queued. An output must last until the next `flush`.
class output_queuer {
 public:
  /// Gets an output's `opaque` if it was not queued, in which case no delivery report comes.
  using listener = std::function<void(void*, rd_kafka_resp_err_t)>;

  /// As `make_conf`, for a producer whose partitions it can foresee.
  [[nodiscard]] static conf_ptr make_producer_conf(const properties& settings);

  explicit output_queuer(listener on_refusal) : on_refusal_{std::move(on_refusal)} {}

  /// The delivery report carries `opaque`.
  void add(rd_kafka_t& producer, const core::packed_output& record, void* opaque);
  void flush();

 private:
  struct entry {
    const core::packed_output* record;
    void* opaque;
    std::int32_t partition;
  };

  [[nodiscard]] std::int32_t queue_and_count_partitions(rd_kafka_topic_t& topic, const entry& one);
  void queue_topic(std::string_view name, std::span<entry> all);
  void queue_in_order(rd_kafka_topic_t& topic, std::span<const entry> all);
  void queue_batch(rd_kafka_topic_t& topic, std::int32_t partition, std::span<const entry> all);

  listener on_refusal_;
  rd_kafka_t* producer_ = nullptr;
  std::map<std::string_view, std::vector<entry>> topics_;
  std::vector<rd_kafka_message_t> batch_;
};

}  // namespace troupe::kafka
