// The actor through which outputs, dead letters and retry copies reach Kafka.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "core/ports.hpp"

namespace troupe::core {

/// Keeps each output until it is acknowledged. When one is refused, its lane's outputs to that topic are sent again
/// from that one onward, for as long as it takes; other lanes and topics go on.
class kafka_sink final : public role {
 public:
  [[nodiscard]] time_point next_wake() const override { return due_.empty() ? never : due_.begin()->first; }

 private:
  struct entry {
    receipt origin;
    std::shared_ptr<const output> record;
    output_kind kind;
    bool written = false;
  };
  // One lane's unacknowledged outputs to one topic.
  struct stream {
    std::list<entry> entries;
    std::size_t in_flight = 0;
    int failures = 0;     // In a row. While there are any, only the first entry is sent.
    bool halted = false;  // Nothing is sent until it is resumed.
    // A broker refuses a whole batch that is too large, and librdkafka does not split it. So after that, a stream's
    // records travel alone: each then fits or is itself at fault.
    bool outgrew_batch = false;
    bool unbatched = false;  // Follows `outgrew_batch` once nothing is in flight.
  };
  using stream_key = std::tuple<actor_id, std::uint64_t, std::string>;  // The partition, the lane and the topic.
  using stream_map = absl::node_hash_map<stream_key, stream>;
  using keyed_stream = stream_map::value_type;

  // What is known of a dead-letter or retry topic.
  struct destination {
    std::optional<std::int32_t> partitions;
    time_point check_at{};  // It may have been changed, or made anew by someone else.
    bool asked = false;
    std::set<stream_key> waiting;
  };

  void on_letter(const letter& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(outputs_emitted emitted, turn& t);
  void on(const deliveries& batch, turn& t);
  void on(const topic_prepared& prepared, turn& t);

  [[nodiscard]] keyed_stream* find(const stream_key& key);
  void send(keyed_stream* lane, entry& next, turn& t);
  void resume(keyed_stream* lane, turn& t);
  void refuse(keyed_stream* lane, entry& refused, const delivery_report& report, turn& t);
  void settle(keyed_stream* lane, turn& t);
  void retry_later(keyed_stream* lane, turn& t);

  std::map<partition_address, std::shared_ptr<const topic_partition>> sources_;
  stream_map streams_;
  absl::flat_hash_map<std::uint64_t, std::pair<keyed_stream*, entry*>> in_flight_;
  absl::flat_hash_map<std::uint64_t, std::int64_t> orphans_;  // The cost of what is in flight for nobody, by ticket.
  std::int64_t orphaned_bytes_ = 0;
  std::set<std::pair<time_point, stream_key>> due_;
  std::map<std::string, destination> own_topics_;
  std::map<address<producer_message>, produce_order> unsent_;
  std::map<partition_address, outputs_written> unacknowledged_;
};

}  // namespace troupe::core
