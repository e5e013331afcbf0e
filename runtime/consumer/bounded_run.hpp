// `troupe.from` and `troupe.until.end`.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "consumer/monitor.hpp"
#include "kafka/consumer/bounds_reader.hpp"
#include "observe/status/progress_bar.hpp"

namespace troupe::runtime {

/// A thread that tells the poller where the partitions start and end. Under `until_end` it then watches the group's
/// commits, shows their progress on a terminal, and stops the consumer once they are at the ends.
class bounded_run : private detail::pinned {
 public:
  /// `settings` are the group member's. `tell` passes the bounds to the poller, and is not called after `finish`.
  bounded_run(kafka::properties settings, core::plan_ptr plan, std::shared_ptr<observe::log_writer> log,
              std::shared_ptr<monitor> watchers, std::function<void(core::fetch_bounds)> tell);

  /// Once the actors have ended: logs the summary, and returns at once.
  void finish();

 private:
  void run(const std::stop_token& stop);
  // These return whether the thread's work is done.
  [[nodiscard]] bool begin(kafka::bounds_reader& brokers);
  [[nodiscard]] bool look(kafka::bounds_reader& brokers);
  void show(const std::string& bar);

  kafka::properties settings_;
  core::plan_ptr plan_;
  std::shared_ptr<observe::log_writer> log_;
  std::shared_ptr<monitor> monitor_;
  std::function<void(core::fetch_bounds)> tell_;
  std::optional<std::map<topic_partition, core::offset_range>> work_;
  core::time_point began_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable_any sleeper_;
  bool is_finished_ = false;
  std::jthread thread_;
};

}  // namespace troupe::runtime
