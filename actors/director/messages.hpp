// How to start the director, and the messages that it takes.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "core/plan/plan.hpp"

namespace troupe::core {

/// Drain, commit and end.
struct shut_down {
  std::optional<std::string> failure{};
  bool is_at_end = false;  ///< All is done that `troupe.until.end` asks for.
};
/// A call ignored its stop request. `hold` expires if it ever ends.
struct thread_abandoned {
  std::weak_ptr<const void> hold;
};
/// From the application.
struct steer_route {
  std::size_t route;
  detail::route_command order;
};
/// From the follower of the group's control topic. It replaces the last.
struct steer_for_group {
  std::size_t route;
  group_controls controls;
};
/// From a dispatcher that has just started.
struct controls_wanted {
  std::size_t route;
};

struct director_message : std::variant<shut_down, thread_abandoned, steer_route, steer_for_group, controls_wanted> {
  using variant::variant;
};

/// For `registered::director`. It starts every other actor.
std::unique_ptr<actor> make_director(plan_ptr plan);

}  // namespace troupe::core
