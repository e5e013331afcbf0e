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

#include "actors/partition/messages.hpp"
#include "actors/sink/messages.hpp"
#include "actors/sink/output_runs.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Keeps each output until it is acknowledged. When one fails, its lane's outputs to that topic are sent again from
/// that one onward, for as long as it takes; other lanes and topics go on.
///
/// A broker refuses a whole batch for one record, and then takes the next batch. So an output that may be refused
/// travels alone, while the rest of its lane waits. One that is refused then is at fault itself, and is given back.
///
/// Only such outputs, and those that fail or lag, are followed lane by lane, in streams. The rest go in `output_runs`.
/// A lane's outputs to a topic are never in both.
class kafka_sink final : public actor {
 public:
  explicit kafka_sink(plan_ptr plan) : plan_{std::move(plan)} {}

  [[nodiscard]] time_point next_wake() const override {
    return std::min({due_.empty() ? never : due_.begin()->first, next_look_, runs_.next_overdue()});
  }

 private:
  struct entry {
    receipt origin;
    packed_output record;
    output_kind kind;
    packing how = packing::batched;
    bool written = false;
  };
  enum class flow : std::uint8_t {
    open,
    single,   // Nothing follows the entry that is in flight.
    failed,   // Once none is in flight, those that were sent are sent again.
    waiting,  // For its backoff, or for its topic.
  };
  // One lane's unacknowledged outputs to one topic.
  struct stream {
    std::list<entry> sent;
    std::list<entry> unsent;
    std::size_t in_flight = 0;
    int failures = 0;  // In a row.
    flow now = flow::open;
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

  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(outputs_emitted emitted, turn& t);
  void on(const deliveries& batch, turn& t);
  void on(const topic_prepared& prepared, turn& t);

  void send_to_topic(const output_runs::channel& way, std::vector<pending_output> outputs, turn& t);
  void send_run(const output_runs::channel& way, std::vector<pending_output> outputs, turn& t);
  void follow_by_lane(const output_runs::channel& way, turn& t);
  [[nodiscard]] keyed_stream* stream_of(const output_runs::channel& way, std::uint64_t lane);
  [[nodiscard]] keyed_stream* find(const stream_key& key);
  void send_what_may_go(keyed_stream* lane, turn& t);
  [[nodiscard]] bool topic_is_ready(keyed_stream* lane, turn& t);
  [[nodiscard]] bool refuses_unforeseen(const std::string& topic, time_point now) const;
  void send_next(keyed_stream* lane, turn& t);
  void fail(keyed_stream* lane, entry& failed, const delivery_report& report, turn& t);
  void unbatch(entry& failed, const delivery_report& report, turn& t);
  void settle(keyed_stream* lane, turn& t);
  void retry_later(keyed_stream* lane, turn& t);
  void resume(keyed_stream* lane, turn& t);
  void report_unanswered(turn& t);

  plan_ptr plan_;
  std::map<partition_address, std::shared_ptr<const topic_partition>> sources_;
  output_runs runs_;
  stream_map streams_;
  absl::flat_hash_map<std::uint64_t, std::pair<keyed_stream*, entry*>> in_flight_;
  absl::flat_hash_map<std::uint64_t, std::int64_t> orphans_;  // The cost of what is in flight for nobody, by id.
  std::int64_t orphaned_bytes_ = 0;
  std::set<std::pair<time_point, stream_key>> due_;
  std::map<std::string, destination> own_topics_;
  std::map<std::string, time_point> refused_batches_;  // When each topic last refused one.
  time_point next_look_ = never;
  std::uint64_t last_look_ = 0;  // Lower ids were sent before it.
  produce_order order_;
  std::map<partition_address, outputs_written> unacknowledged_;
};

}  // namespace troupe::core
