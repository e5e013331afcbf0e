// Everything that watches a running consumer.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <troupe/consumer.hpp>
#include <vector>

#include "observe/log/log_writer.hpp"
#include "observe/status/status_store.hpp"
#include "workers/serial_queue.hpp"

namespace troupe::runtime {

/// The application's observers, by what they observe.
using observer_table = std::multimap<core::ownership_changed::kind, partition_observer>;

/// Serves `ports::monitor`, and lets threads wait for the end. Any thread may use it.
class monitor {
 public:
  monitor(std::shared_ptr<observe::log_writer> log, std::shared_ptr<observe::status_store> statuses,
          observer_table observers, std::chrono::milliseconds shutdown_timeout);

  /// Never blocks.
  void take(core::monitor_message message);

  /// It counts as `watch_lag`.
  [[nodiscard]] troupe::snapshot snapshot();
  [[nodiscard]] observe::status_store& statuses() { return *statuses_; }
  /// From now on somebody wants to know the lag.
  void watch_lag() { lag_is_watched_ = true; }
  /// The partitions whose ends are worth asking the brokers for.
  [[nodiscard]] std::vector<topic_partition> watched_partitions() const;
  [[nodiscard]] std::optional<std::string> failure() const;

  /// The shutdown timeout starts now, unless it has already.
  void begin_shutdown();
  /// Blocks until every actor has exited.
  void await_actors();
  /// Waits for the observers, and then ends `await_end`: nothing of the consumer is left.
  void finish();
  /// Blocks until `finish`, or until the shutdown timeout has passed; then flushes the log.
  void await_end();

 private:
  void notify(core::ownership_changed change);
  void end(const core::consumer_ended& how);

  std::shared_ptr<observe::log_writer> log_;
  std::shared_ptr<observe::status_store> statuses_;
  std::shared_ptr<const observer_table> observers_;
  std::chrono::milliseconds shutdown_timeout_;
  std::atomic<bool> lag_is_watched_{false};
  workers::serial_queue observer_thread_{"troupe-observer"};

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  core::time_point deadline_ = core::never;
  bool actors_ended_ = false;
  bool finished_ = false;
  std::optional<std::string> failure_;
};

}  // namespace troupe::runtime
