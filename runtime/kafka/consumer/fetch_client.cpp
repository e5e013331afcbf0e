#include "kafka/consumer/fetch_client.hpp"

#include <algorithm>
#include <string>

#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

constexpr const char* partition_limit = "max.partition.fetch.bytes";
constexpr const char* fetch_limit = "fetch.max.bytes";
constexpr const char* wait_limit = "fetch.wait.max.ms";
constexpr std::int64_t short_wait_ms = 5;
constexpr std::int64_t least_fetch_limit = 1'000;  // librdkafka's.
constexpr std::int16_t fetch_request = 1;          // In Kafka's protocol.

std::int64_t number_in(const properties& settings, const char* name) { return std::stoll(settings.at(name)); }

}  // namespace

std::int64_t fetch_client::largest_part(const properties& settings) {
  return std::max(number_in(settings, partition_limit), number_in(settings, fetch_limit) / 4);
}

properties fetch_client::with_short_wait(properties settings) {
  settings[wait_limit] = std::to_string(std::min(number_in(settings, wait_limit), short_wait_ms));
  return settings;
}

fetch_client::fetch_client(properties settings, std::int64_t divisor, reporter& reports, std::function<void()> wake)
    : wake_{std::move(wake)},
      divisor_{divisor},
      partition_bytes_{std::max<std::int64_t>(number_in(settings, partition_limit) / divisor, 1)},
      wait_{number_in(settings, wait_limit)} {
  detach_from_group(settings);
  settings["auto.offset.reset"] = "error";
  settings[partition_limit] = std::to_string(partition_bytes_);
  settings[fetch_limit] = std::to_string(std::max(number_in(settings, fetch_limit) / divisor, least_fetch_limit));
  settings["message.max.bytes"] = settings[fetch_limit];  // librdkafka refuses a larger one.
  conf_ptr conf = make_conf(settings);
  count_responses(*conf);
  client_ = reports.make_client(RD_KAFKA_CONSUMER, std::move(conf), 0);
  errors_.reset(rd_kafka_queue_get_main(client_.get()));
  ring_on_events(*errors_, *this);
}

void fetch_client::count_responses(rd_kafka_conf_t& conf) {
  static constexpr auto on_response = [](rd_kafka_t* /*client*/, int /*socket*/, const char* /*broker*/,
                                         std::int32_t /*id*/, std::int16_t request, std::int16_t /*version*/,
                                         std::int32_t /*number*/, std::size_t size, std::int64_t took,
                                         rd_kafka_resp_err_t /*error*/, void* opaque) {
    auto& self = *static_cast<fetch_client*>(opaque);
    if (request == fetch_request) {
      self.wire_bytes_ += static_cast<std::int64_t>(size);
      self.full_responses_ += std::cmp_greater_equal(2 * size, self.partition_bytes_) ? 1 : 0;
      const bool was_held =
          self.wait_.count() > short_wait_ms && std::chrono::microseconds{took} >= self.wait_ * 9 / 10;
      self.held_fetches_ += was_held && std::cmp_less(2 * size, self.partition_bytes_) ? 1 : 0;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  const auto on_new = [](rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/, void* opaque, char* /*error*/,
                         std::size_t /*room*/) {
    return rd_kafka_interceptor_add_on_response_received(client, "troupe", on_response, opaque);
  };
  rd_kafka_conf_interceptor_add_on_new(&conf, "troupe", on_new, this);
}

}  // namespace troupe::kafka
