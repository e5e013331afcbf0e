// The client that fetches records.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

#include "kafka/client/reporter.hpp"
#include "kafka/consumer/fetch_sizer.hpp"

namespace troupe::kafka {

/// It is in no group, and has `auto.offset.reset=error`. librdkafka fixes the size of a client's fetches, so another
/// size takes another client.
class fetch_client {
 public:
  /// The most that these settings let one partition give to a fetch, or a quarter of a whole fetch if that is more.
  [[nodiscard]] static std::int64_t largest_part(const properties& settings);

  /// These settings, for a client whose partitions have a backlog: a broker must not hold its fetches for long.
  [[nodiscard]] static properties with_short_wait(properties settings);

  /// `settings` are the group member's, and their fetch sizes are divided by `divisor`. `wake` is called on a
  /// librdkafka thread when there is an error. Throws `std::runtime_error`.
  fetch_client(properties settings, std::int64_t divisor, reporter& reports, std::function<void()> wake);
  fetch_client(const fetch_client&) = delete;
  fetch_client& operator=(const fetch_client&) = delete;
  ~fetch_client() { silence(*errors_); }

  [[nodiscard]] rd_kafka_t& handle() { return *client_; }
  [[nodiscard]] std::int64_t divisor() const { return divisor_; }
  /// The longest that a broker holds one of its fetches.
  [[nodiscard]] std::chrono::milliseconds wait() const { return wait_; }
  /// Null if there is none.
  [[nodiscard]] event_ptr next_error() { return event_ptr{rd_kafka_queue_poll(errors_.get(), 0)}; }
  /// The responses since the last call. The caller knows what they were unpacked to.
  [[nodiscard]] core::fetch_sizer::traffic take_traffic() {
    return {wire_bytes_.exchange(0), full_responses_.exchange(0)};
  }
  /// How many fetches a broker has held for all of their wait, since the last call.
  [[nodiscard]] int take_held_fetches() { return held_fetches_.exchange(0); }
  /// For librdkafka's threads.
  void ring() const { wake_(); }

 private:
  void count_responses(rd_kafka_conf_t& conf);

  std::function<void()> wake_;
  std::int64_t divisor_;
  std::int64_t partition_bytes_;
  std::chrono::milliseconds wait_;
  std::atomic<int> held_fetches_{0};
  std::atomic<std::int64_t> wire_bytes_{0};
  std::atomic<std::int64_t> full_responses_{0};
  client_ptr client_;
  queue_ptr errors_;
};

}  // namespace troupe::kafka
