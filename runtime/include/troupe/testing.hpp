// Tests handlers, sinks and policies with no broker and no sleeping.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/troupe.hpp>
#include <vector>

namespace troupe::testing {

/// Runs a consumer's real logic on the calling thread, with topics in memory and a clock that moves only when told.
/// Declare routes on it as on a `consumer`. The first call that runs anything starts it, and throws `settings_error`
/// for mistakes in the routes. A handler may call it too: `advance` then makes that handler's call take so long.
/// Finish completions on the same thread.
class harness : public supervision_tree, public route_control {
 public:
  /// `policy` is that of the top supervisor, as for a `consumer`.
  explicit harness(supervision policy = one_for_one({.restarts = 3}));
  /// Takes the settings of a `consumer`, and throws `settings_error` for mistakes in them. It heeds `group.id`,
  /// `auto.offset.reset`, `max.poll.records`, `message.max.bytes` and Troupe's own, apart from those of HTTP and the
  /// log.
  explicit harness(settings config, supervision policy = one_for_one({.restarts = 3}));
  harness(const harness&) = delete;
  harness& operator=(const harness&) = delete;
  harness(harness&&) = delete;
  harness& operator=(harness&&) = delete;
  /// Ends as a killed process would: no `on_stop` runs.
  ~harness() override;

  /// As `troupe.transactions=true`. Call it before anything runs.
  void use_transactions();

  /// Adds a topic. One that is written to without this gets one partition.
  void create_topic(const std::string& topic, int partitions);
  /// Appends a record. Unless it says otherwise, it gets the time `now()`, and the partition that Kafka would give its
  /// key. Nothing runs until `settle` or `advance`, which throw `std::invalid_argument` if no route reads its topic.
  void produce(output record);
  /// Appends a record with this key and value to `topic`.
  void produce(std::string_view topic, std::string_view key, std::string_view value);
  /// Makes the broker refuse, or take again, the consumer's writes to `topic`.
  void refuse_writes(const std::string& topic, bool refuse = true);

  /// An inbox for one route of this harness. It keeps ids and outputs through `crash`, for the options' retention.
  [[nodiscard]] inbox inbox_in_memory(inbox_options options = {});
  /// Gives a lane of `topic` a value, as if an earlier consumer had put it. The lane is a key, or what the route's
  /// `lane_key` returns. Its partition is that of such a key, unless another is given. Call it before anything
  /// runs. The route's state must have a changelog, as `state_in_memory()` has.
  void seed_state(const std::string& topic, std::string_view lane, std::string_view name, std::string value,
                  std::optional<std::int32_t> partition = std::nullopt);
  /// The committed value of such a lane, if it has one.
  [[nodiscard]] std::optional<std::string> read_state(const std::string& topic, std::string_view lane,
                                                      std::string_view name,
                                                      std::optional<std::int32_t> partition = std::nullopt) const;

  /// The virtual time of day, which `context::now` gives too. It starts in the first hours of 2026, UTC.
  [[nodiscard]] timestamp now() const;
  /// Runs, through retries and lingers, until every routed record is committed and no timer is due. False if that has
  /// not happened within `limit` of virtual time, or if the consumer stopped first.
  bool settle(std::chrono::milliseconds limit = std::chrono::minutes{10});
  /// Runs for this much virtual time. With entities or `expire_after`, an idle time is skipped, up to the next timer.
  void advance(std::chrono::milliseconds time);

  /// Revokes every partition, runs until they are drained, and assigns them again.
  void rebalance();
  /// Takes every partition away with no chance to commit, and assigns them again.
  void lose_partitions();
  /// Kills the consumer as SIGKILL would, and starts a new one from what is committed.
  void crash();
  /// Shuts the consumer down, as SIGTERM would.
  void stop();

  /// A topic's records in the order of their writing, each with its partition and time.
  [[nodiscard]] std::vector<output> records(const std::string& topic) const;
  /// The offset that the group has committed, if any.
  [[nodiscard]] std::optional<std::int64_t> committed(const std::string& topic, std::int32_t partition = 0) const;
  /// The chain of causes, once the consumer has stopped with a failure.
  [[nodiscard]] std::optional<std::string> failure() const;
  /// Every line logged so far.
  [[nodiscard]] std::vector<std::string> logs() const;
  /// What the consumer is doing.
  [[nodiscard]] troupe::snapshot snapshot() const;

 private:
  void steer(detail::route_command order) override;

  struct state;
  std::unique_ptr<state> state_;
};

/// State for a harness, with a changelog as RocksDB has, so it needs `use_transactions`.
[[nodiscard]] state_backend state_in_memory();

}  // namespace troupe::testing
