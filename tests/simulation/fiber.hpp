// A call stack of its own, so that ordinary blocking code can wait in virtual time.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace troupe::seeded {

/// Runs one task after another, and only while its caller waits in `start` or `resume`.
class fiber {
 public:
  /// An idle fiber, whose stack may have served an earlier run.
  [[nodiscard]] static std::unique_ptr<fiber> take();
  /// `idle` must have no task.
  static void give_back(std::unique_ptr<fiber> idle);

  fiber();
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  fiber(fiber&&) = delete;
  fiber& operator=(fiber&&) = delete;
  ~fiber();

  /// Runs `task`, which must not throw, until it suspends or ends.
  void start(std::function<void()> task);
  void resume();
  /// For the task. Not within a `catch` block: all fibers share the thread's list of caught exceptions.
  void suspend();
  [[nodiscard]] bool has_task() const { return task_ != nullptr; }

 private:
  struct stack_bounds {
    const void* bottom = nullptr;
    std::size_t size = 0;
  };

  static void enter();

  void* stack_;
  stack_bounds callers_stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
  std::function<void()> task_;
};

}  // namespace troupe::seeded
