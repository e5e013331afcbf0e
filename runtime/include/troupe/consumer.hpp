// One member of a Kafka consumer group.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <troupe/record.hpp>
#include <troupe/route_control.hpp>
#include <troupe/settings.hpp>
#include <troupe/snapshot.hpp>
#include <troupe/supervision.hpp>
#include <troupe/supervision_tree.hpp>

namespace troupe {

namespace detail {
struct consumer_access;
}

/// Is told which partitions came or went.
using partition_observer = std::function<void(std::span<const topic_partition>)>;

/// Joins a group and runs the routes declared on it. Declare everything, then call `run`, or `start`, `stop` and
/// `wait`. It runs once.
class consumer : public supervision_tree, public route_control {
 public:
  /// `policy` is that of the top supervisor, named `app`. When it fails, the consumer stops.
  explicit consumer(settings config, supervision policy = one_for_one({.restarts = 3}));
  consumer(const consumer&) = delete;
  consumer& operator=(const consumer&) = delete;
  consumer(consumer&&) = delete;
  consumer& operator=(consumer&&) = delete;
  /// Stops and waits, if it is still running.
  ~consumer() override;

  /// Observes partitions that join this member. Observers run in order on one thread, and nothing waits for them.
  void on_assigned(partition_observer observer);
  /// Observes partitions that were drained and given up.
  void on_revoked(partition_observer observer);
  /// Observes partitions that were taken away with no chance to commit.
  void on_lost(partition_observer observer);

  /// Consumes until SIGINT, SIGTERM or `stop`; then drains, commits and leaves the group. A second signal ends the
  /// process at once. Returns 0 after a stop, 1 after a failure and 2 for mistakes in the settings, and logs why.
  /// With `troupe.until.end` it stops by itself, and an earlier stop is a failure.
  int run();

  /// Starts consuming in the background. Throws `settings_error`, with every mistake, before it connects.
  void start();
  /// Begins the shutdown and returns at once. Any thread may call it, a handler's too, any number of times.
  void stop();
  /// Blocks until the consumer has stopped, which is at most the shutdown timeout after `stop`. Returns 0, or 1 after
  /// a failure. Not for handlers, sinks or observers to call.
  int wait();

  /// The chain of causes, once the consumer has stopped with a failure.
  [[nodiscard]] std::optional<std::string> failure() const;
  /// What the consumer is doing. Any thread may call it. Without `--http`, the first call makes the consumer start
  /// asking the brokers for the logs' ends, so lag is known only from a moment later.
  [[nodiscard]] troupe::snapshot snapshot() const;

 private:
  friend struct detail::consumer_access;

  void steer(detail::route_command order) override;

  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe
