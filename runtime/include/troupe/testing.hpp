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
  /// Appends a record. Nothing runs until `settle` or `advance`.
  void produce(output record);
  /// Appends a record with this key and value to `topic`.
  void produce(std::string_view topic, std::string_view key, std::string_view value);
  /// Makes the broker refuse, or take again, the consumer's writes to `topic`.
  void refuse_writes(const std::string& topic, bool refuse = true);

  /// Runs, through retries and lingers, until every routed record is committed. False if that has not happened within
  /// `limit` of virtual time, or if the consumer stopped first.
  bool settle(std::chrono::milliseconds limit = std::chrono::minutes{10});
  /// Runs for this much virtual time.
  void advance(std::chrono::milliseconds time);

  /// Revokes every partition, runs until they are drained, and assigns them again.
  void rebalance();
  /// Takes every partition away with no chance to commit, and assigns them again.
  void lose_partitions();
  /// Kills the consumer as SIGKILL would, and starts a new one from what is committed.
  void crash();
  /// Shuts the consumer down, as SIGTERM would.
  void stop();

  /// A topic's records in the order of their writing, each with its partition.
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
