// Tasks that may block, in order, away from the actors.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace troupe::workers {

/// One thread that runs tasks one after another.
class serial_queue {
 public:
  explicit serial_queue(const char* thread_name);
  serial_queue(const serial_queue&) = delete;
  serial_queue& operator=(const serial_queue&) = delete;
  serial_queue(serial_queue&&) = delete;
  serial_queue& operator=(serial_queue&&) = delete;
  /// Does not wait: the thread ends by itself after its last task. Call `drain` first if tasks refer to their owner.
  ~serial_queue();

  /// Never blocks.
  void post(std::function<void()> task);
  /// The tasks that have not ended.
  [[nodiscard]] std::size_t backlog() const;
  /// Waits until every task has ended and been destroyed, or until `deadline`.
  void drain(std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max()) const;

 private:
  struct shared;
  std::shared_ptr<shared> shared_;
};

}  // namespace troupe::workers
