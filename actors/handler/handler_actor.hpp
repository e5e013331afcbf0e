// A handler actor or a sink actor: one instance of the user's class.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "actors/handler/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Builds the instance, gives it one call at a time and destroys it, all on borrowed threads. Enforces the deadline,
/// and exits when the instance crashes.
class handler_actor final : public actor {
 public:
  /// What a handler actor needs to know.
  struct terms {
    plan_ptr plan;  ///< Keeps the references alive.
    const std::string& name;
    detail::instance_factory build;
    const errors& on_error;
    std::chrono::milliseconds deadline;
    std::function<void(handler_event, turn&)> tell_owner;
    partition_address serves{};
    std::shared_ptr<const topic_partition> source{};
  };

  explicit handler_actor(terms given) : terms_{std::make_shared<const terms>(std::move(given))} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  enum class phase : std::uint8_t { starting, idle, calling, disposing };
  using instance_cell = std::unique_ptr<detail::instance>;

  void on_start(turn& t) override;
  void on_stop(const stop_order& order, turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_end(turn& t) override { request_stop(t); }
  void advance(turn& t) override;

  void on(call_order order, turn& t);
  void on(interrupt_call /*unused*/, turn& t);
  void on(const escalate_order& order, turn& t);
  void on(job_done done, turn& t);

  void begin(phase next, std::function<attempt(instance_cell&)> work, turn& t);
  void request_stop(turn& t);
  void end_start(const attempt& result, turn& t);
  void end_call(attempt result, duration took, turn& t);
  void dispose(exit_reason reason, turn& t);
  void abandon(turn& t);

  std::shared_ptr<const terms> terms_;
  std::shared_ptr<instance_cell> instance_ = std::make_shared<instance_cell>();  // Only jobs look inside.
  phase phase_ = phase::starting;
  std::optional<std::stop_source> stop_;  // The running call's, until a stop is requested.
  time_point job_deadline_ = never;
  bool overdue_ = false;
  time_point stop_deadline_ = never;
  exit_reason exit_reason_;
};

}  // namespace troupe::core
