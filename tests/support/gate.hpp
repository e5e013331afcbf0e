// Keeps handlers waiting.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace troupe::test {

class gate {
 public:
  /// Waits until it is open, and returns true, or until `stop` is requested.
  bool pass(const std::stop_token& stop) {
    ++arrivals_;
    std::unique_lock lock{mutex_};
    return opened_.wait(lock, stop, [this] { return open_; });
  }

  void open() {
    const std::lock_guard lock{mutex_};
    open_ = true;
    opened_.notify_all();
  }

  /// How many calls have come to it.
  [[nodiscard]] int arrivals() const { return arrivals_; }

 private:
  std::mutex mutex_;
  std::condition_variable_any opened_;
  bool open_ = false;
  std::atomic<int> arrivals_ = 0;
};

}  // namespace troupe::test
