// Starts, watches, restarts and stops children, with Erlang/OTP's meanings.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "actors/supervisor/messages.hpp"

namespace troupe::core {

/// A crash that a record paid for restarts only that child, at once and for free. Any other failure restarts the
/// children that the strategy names, after a backoff, and spends the budget. With that spent, the supervisor fails.
class supervisor final : public actor {
 public:
  explicit supervisor(supervisor_plan plan);

  [[nodiscard]] time_point next_wake() const override { return next_start_; }

 private:
  enum class life : std::uint8_t { down, starting, up, stopping };

  struct child {
    child_plan plan;
    actor_id key = actor_id::nobody;  // The owner's name for it.
    actor_id id = actor_id::nobody;
    life now = life::down;
    time_point start_at{};
    int waits = 0;
    bool doomed = false;  // Must stop before any child starts.
    bool removed = false;
  };
  using child_iterator = std::vector<child>::iterator;

  void on_start(turn& t) override;
  void on_stop(const stop_order& order, turn& t) override;
  void on_ready(actor_id who, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void advance(turn& t) override;

  void on(add_child request, turn& t);
  void on(const remove_child& request, turn& t);

  void restart_group(child_iterator failed, const std::string& cause, turn& t);
  void end(exit_reason reason, time_point deadline);
  void forget(child_iterator removed, turn& t);
  [[nodiscard]] bool stop_doomed(turn& t);
  void start_due(turn& t);

  supervisor_plan plan_;
  std::vector<child> children_;
  std::deque<time_point> restarts_;
  std::optional<exit_reason> ending_;
  time_point stop_deadline_ = never;
  time_point next_start_ = never;
  bool announced_ = false;
};

}  // namespace troupe::core
