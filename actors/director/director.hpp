// The first actor of a consumer, and the last.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/director/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Builds the supervision tree, starts its root, stops it when asked, and tells the monitor how it ended. It
/// keeps the routes' controls, since it is never restarted.
class director final : public actor {
 public:
  explicit director(plan_ptr plan);

  [[nodiscard]] time_point next_wake() const override { return next_pulse_; }

 private:
  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void on(shut_down request, turn& t);
  void on(thread_abandoned stuck, turn& t);
  void on(const steer_route& command, turn& t);
  void on(steer_for_group command, turn& t);
  void on(controls_wanted request, turn& t);

  plan_ptr plan_;
  actor_id root_ = actor_id::nobody;
  bool stopping_ = false;
  std::optional<std::string> failure_;
  std::vector<std::weak_ptr<const void>> abandoned_;
  std::vector<route_controls> controls_;
  std::vector<group_controls> group_controls_;
  time_point next_pulse_{};
};

}  // namespace troupe::core
