// The threads on which users' code runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace troupe::workers {

/// Gives every task a thread at once, so a call that blocks holds back no other. A thread that never returns is simply
/// never used again, and nothing waits for it.
class thread_pool {
 public:
  /// A task returns what to do once its thread is free again, so that whatever that sets off can reuse the thread.
  using task = std::function<std::function<void()>()>;

  /// It never has more than `most` threads for `run`.
  explicit thread_pool(std::size_t most = SIZE_MAX);
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  thread_pool(thread_pool&&) = delete;
  thread_pool& operator=(thread_pool&&) = delete;
  /// Ends the idle threads. Busy ones end with their tasks.
  ~thread_pool();

  /// Never blocks. If there is no thread to be had, the task waits for the next free one.
  void run(task work);
  /// Likewise for a short task that others may be waiting for, which never queues behind those of `run`.
  void run_at_once(task work);

 private:
  struct shared;
  std::shared_ptr<shared> shared_;
};

}  // namespace troupe::workers
