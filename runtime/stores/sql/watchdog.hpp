// Ends a transaction whose thread is stuck. The SQL stores share it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

namespace troupe::sql {

/// How long a transaction may go without progress. It is a second more than the route's deadline, so that a slow
/// handler is charged for missing that, and not excused by a lost connection. PostgreSQL's timeouts end at 24 days.
inline std::chrono::milliseconds time_limit_for(std::chrono::milliseconds deadline) {
  return std::min<std::chrono::milliseconds>(deadline, std::chrono::days{24}) + std::chrono::seconds{1};
}

/// Calls a function, once and on a thread of its own, when it has been armed for too long.
class watchdog {
 public:
  /// `give_up` must not throw.
  watchdog(std::chrono::milliseconds time_limit, std::function<void()> give_up)
      : time_limit_{time_limit}, give_up_{std::move(give_up)}, thread_{[this](const std::stop_token& stop) {
          watch(stop);
        }} {}

  /// Starts the time anew. Like `disarm`, it waits for a `give_up` that is under way.
  void arm() {
    const std::scoped_lock lock{mutex_};
    due_ = clock::now() + time_limit_;
  }

  /// Stops the time.
  void disarm() {
    const std::scoped_lock lock{mutex_};
    due_.reset();
  }

  /// True from just before `give_up` is called.
  [[nodiscard]] bool fired() const noexcept { return fired_; }

 private:
  using clock = std::chrono::steady_clock;

  // Arming never makes the time due sooner than this wakes, so it needs no notification.
  void watch(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (!due_ || clock::now() < *due_) {
      sleep_.wait_until(lock, stop, due_.value_or(clock::now() + time_limit_), [] { return false; });
      if (stop.stop_requested()) return;
    }
    fired_ = true;
    give_up_();
  }

  std::chrono::milliseconds time_limit_;
  std::function<void()> give_up_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::optional<clock::time_point> due_;
  std::atomic<bool> fired_ = false;
  std::jthread thread_;
};

}  // namespace troupe::sql
