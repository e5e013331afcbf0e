// How a thread with its own loop is given work and woken.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

namespace troupe::workers {

/// Many threads post, and one takes.
template <class Message>
class message_queue {
 public:
  void post(Message message) {
    std::unique_lock lock{mutex_};
    messages_.push_back(std::move(message));
    ring(lock);
  }

  /// Ends the present or the next `take`, with no message. It holds no lock for long, so librdkafka may call it.
  void ring() {
    std::unique_lock lock{mutex_};
    ring(lock);
  }

  /// All messages so far. Waits up to `timeout` for a message or a ring.
  [[nodiscard]] std::vector<Message> take(std::chrono::milliseconds timeout) {
    std::unique_lock lock{mutex_};
    if (timeout.count() > 0) bell_.wait_for(lock, timeout, [this] { return rung_; });
    rung_ = false;
    return std::exchange(messages_, {});
  }

 private:
  void ring(std::unique_lock<std::mutex>& lock) {
    const bool already = std::exchange(rung_, true);
    lock.unlock();
    if (!already) bell_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable bell_;
  std::vector<Message> messages_;
  bool rung_ = false;
};

}  // namespace troupe::workers
