// The threads on which users' code runs.
#pragma once

#include <functional>
#include <memory>

namespace troupe::workers {

/// Gives every task a thread at once, so a call that blocks holds back no other. A thread that never returns is simply
/// never used again, and nothing waits for it.
class thread_pool {
 public:
  /// A task returns what to do once its thread is free again, so that whatever that sets off can reuse the thread.
  using task = std::function<std::function<void()>()>;

  thread_pool();
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  thread_pool(thread_pool&&) = delete;
  thread_pool& operator=(thread_pool&&) = delete;
  /// Ends the idle threads. Busy ones end with their tasks.
  ~thread_pool();

  /// Never blocks. If the system has no thread to give, the task waits for the next free one.
  void run(task work);

 private:
  struct shared;
  std::shared_ptr<shared> shared_;
};

}  // namespace troupe::workers
