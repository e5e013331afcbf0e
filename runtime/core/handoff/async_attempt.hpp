// One attempt of an async handler.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <troupe/completion.hpp>

#include "core/attempt/record_context.hpp"
#include "core/handoff/completed_queue.hpp"

namespace troupe::core {

/// What a `completion` refers to. It ends, and the dispatcher is told, once the handler's call has returned and the
/// completion is finished or dropped. So nothing runs again while the handler may still be at work on it.
class async_attempt final : public detail::pending_attempt, public std::enable_shared_from_this<async_attempt> {
 public:
  explicit async_attempt(environment_ptr environment);

  /// Where it is reported if it succeeds. Call it before `launch`.
  void report_to(std::weak_ptr<completed_queue> queue) { completed_ = std::move(queue); }
  /// Calls the handler with a copy of `original`, which would otherwise keep its whole chunk in memory. Returns what
  /// the call means for the actor, and whether it threw.
  attempt launch(detail::async_instance& handler, const record_data& original, int number);

  /// Stop callbacks are the user's code, so this is for a thread of the pool.
  void request_stop() { stop_.request_stop(); }

  context& own_context() override { return context_; }
  void finish(const outcome* answer) override;
  void fail(const std::exception_ptr& error) override;

 private:
  void end(attempt answer);
  void report_if_complete(std::unique_lock<std::mutex> lock);

  environment_ptr environment_;
  const route_plan& route_;
  std::stop_source stop_;
  std::weak_ptr<completed_queue> completed_;
  topic_partition source_;
  std::string bytes_;
  record_data copy_{};
  record_context context_;
  attempt_watch watch_;

  std::mutex mutex_;
  bool returned_ = false;
  bool finished_ = false;
  std::optional<attempt> thrown_;
  attempt answer_;
};

}  // namespace troupe::core
