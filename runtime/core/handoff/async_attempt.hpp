// One attempt of an async handler.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <troupe/completion.hpp>

#include "core/attempt/record_context.hpp"
#include "core/handoff/completed_queue.hpp"

namespace troupe::core {

/// What a `completion` refers to. It ends, and the dispatcher is told, once the handler's call has returned and the
/// completion is finished or dropped. So nothing runs again while the handler may still be at work on it.
class async_attempt final : public detail::pending_attempt, public std::enable_shared_from_this<async_attempt> {
 public:
  explicit async_attempt(environment_ptr environment);

  /// Where it is reported, and under which number. Call it before `launch`.
  void report_to(const std::shared_ptr<completed_queue>& queue, slot ticket) {
    completed_ = queue;
    ticket_ = ticket;
  }
  [[nodiscard]] slot ticket() const { return ticket_; }
  /// Calls the handler with a copy of `original`, which would otherwise keep its whole chunk in memory. If the call
  /// throws, it returns what that means.
  std::optional<attempt> launch(detail::async_instance& handler, const record_data& original, int number);

  /// Stop callbacks are the user's code, so this is for a thread of the pool.
  void request_stop() { stop_.request_stop(); }

  context& own_context() override { return context_; }
  void finish(const outcome* answer) override;
  void fail(const std::exception_ptr& error) override;

 private:
  void end(std::unique_ptr<attempt> failure);
  void report_if_complete(std::unique_lock<std::mutex> lock);

  environment_ptr environment_;
  const route_plan& route_;
  std::stop_source stop_;
  std::weak_ptr<completed_queue> completed_;
  slot ticket_ = slot::none;
  topic_partition source_;
  std::basic_string<char, std::char_traits<char>, detail::block_allocator<char>> bytes_;
  record_data copy_{};
  record_context context_;
  attempt_watch watch_;

  std::mutex mutex_;
  bool returned_ = false;
  std::atomic<bool> finished_ = false;  // It is set under the mutex.
  std::unique_ptr<attempt> thrown_;
  std::unique_ptr<attempt> answer_;  // As in `attempt_completed`.
  sole_effect made_;
};

}  // namespace troupe::core
