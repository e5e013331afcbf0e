// Where async attempts that succeeded wait for their dispatcher.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/attempt/attempt.hpp"
#include "core/mailbox/slot.hpp"

namespace troupe::core {

class async_attempt;

/// An async attempt has ended.
struct attempt_completed {
  std::shared_ptr<async_attempt> which;
  slot ticket = slot::none;
  std::unique_ptr<attempt> result{};  ///< Null means done, with nothing to write but `made`.
  sole_effect made{};
  bool call_threw = false;

  [[nodiscard]] bool has_failed() const { return result && result->what != verdict::done; }
};

/// Lets one message stand for a run of attempts that end before it is read. They may so overtake other messages, which
/// only a success may: none of them changes its result. Any thread may use it.
class completed_queue {
 public:
  /// Tells the dispatcher of a failure, or with nothing, that there is one more run.
  using listener = std::function<void(std::optional<attempt_completed>)>;

  explicit completed_queue(listener tell) : tell_{std::move(tell)} {}

  /// A failure ends the run, since the breaker would take failures that successes overtook for an outage.
  void put(attempt_completed news) {
    const bool has_failed = news.has_failed();
    std::unique_lock lock{mutex_};
    const bool begins = std::exchange(run_ended_, has_failed) || runs_.empty();
    if (has_failed) {
      lock.unlock();
      return tell_(std::move(news));
    }
    (begins ? runs_.emplace_back() : runs_.back()).push_back(std::move(news));
    lock.unlock();
    if (begins) tell_(std::nullopt);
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
  listener tell_;
  std::mutex mutex_;
  std::deque<std::vector<attempt_completed>> runs_;
  bool run_ended_ = false;
};

}  // namespace troupe::core
