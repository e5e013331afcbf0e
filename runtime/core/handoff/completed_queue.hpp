// Where async attempts that succeeded wait for their dispatcher.
#pragma once

#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "core/messages/protocol.hpp"

namespace troupe::core {

/// Lets one message stand for a run of attempts that land before it is read. They may so overtake other messages, which
/// only a success may: none of them changes its result. Any thread may use it.
class completed_queue {
 public:
  /// Returns whether this begins a run, of which the dispatcher must be told.
  [[nodiscard]] bool put(attempt_completed news) {
    const std::lock_guard lock{mutex_};
    const bool begins = std::exchange(run_ended_, false) || runs_.empty();
    (begins ? runs_.emplace_back() : runs_.back()).push_back(std::move(news));
    return begins;
  }

  /// Call this before reporting a failure. The breaker would take failures that successes overtook for an outage.
  void end_run() {
    const std::lock_guard lock{mutex_};
    run_ended_ = true;
  }

  /// The oldest run, if there is one.
  [[nodiscard]] std::vector<attempt_completed> take_run() {
    const std::lock_guard lock{mutex_};
    if (runs_.empty()) return {};
    std::vector<attempt_completed> oldest = std::move(runs_.front());
    runs_.pop_front();
    return oldest;
  }

 private:
  std::mutex mutex_;
  std::deque<std::vector<attempt_completed>> runs_;
  bool run_ended_ = false;
};

}  // namespace troupe::core
