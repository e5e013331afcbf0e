// Bare librdkafka clients.
#pragma once

#include <librdkafka/rdkafka.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "job.hpp"

namespace race {

/// Owns a handle of librdkafka.
template <class Handle>
using owned = std::unique_ptr<Handle, void (*)(Handle*)>;

/// Throws if a setting is refused.
[[nodiscard]] owned<rd_kafka_conf_t> make_conf(const std::string& brokers, const properties& settings);
/// Throws if the settings do not go together.
[[nodiscard]] owned<rd_kafka_t> make_client(rd_kafka_type_t type, owned<rd_kafka_conf_t> conf);

/// An idempotent producer for one topic, and for one thread at a time.
class writer {
 public:
  writer(const std::string& brokers, const std::string& topic, properties settings);
  writer(const writer&) = delete;
  writer& operator=(const writer&) = delete;
  writer(writer&&) = delete;
  writer& operator=(writer&&) = delete;
  ~writer() = default;

  /// Copies the record, and blocks while the queue is full.
  void write(std::string_view key, std::string_view value, std::int32_t partition = RD_KAFKA_PARTITION_UA);
  /// Waits until all is acknowledged. Throws if a record was not.
  void flush();

 private:
  rd_kafka_resp_err_t error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  owned<rd_kafka_t> client_{nullptr, rd_kafka_destroy};
  owned<rd_kafka_topic_t> topic_{nullptr, rd_kafka_topic_destroy};
};

}  // namespace race
