#include "core/actor/actor.hpp"

#include <fmt/core.h>

#include "core/attempt/attempt.hpp"

namespace troupe::core {

std::uint64_t turn::chance() {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const auto ticks = static_cast<std::uint64_t>(now.time_since_epoch().count());
  return ((ticks ^ (static_cast<std::uint64_t>(self) << 20U)) + ++draws_) * golden_ratio >> 32U;
}

void actor::step(event what, turn& t) {
  if (exit_reason_) return;
  try {
    std::visit(overloaded{[&](const started& start) {
                            parent_ = start.parent;
                            on_start(t);
                          },
                          [](const alarm&) {},  //
                          [&](const stop_order& order) { on_stop(order, t); },
                          [&](const actor_ready& child) { on_ready(child.who, t); },
                          [&](const actor_exited& gone) {
                            children_.erase(gone.who);
                            on_exit(gone, t);
                          },
                          [&](const message& mail) { on_message(mail, t); }},
               what);
    if (!exit_reason_) advance(t);
  } catch (...) {
    exit_for_exception(t);
  }
}

void actor::exit_for_exception(turn& t) {
  exit({exit_kind::failed, fmt::format("a fault in Troupe: {}", current_failure().text)}, t);
}

void actor::exit(exit_reason reason, turn& t) {
  if (exit_reason_) return;
  exit_reason_ = reason;
  on_end(t);
  for (const actor_id child : children_) t.signal(child, stop_order{t.now});
  t.actions.emplace_back(turn::exit_request{std::move(reason)});
}

void actor::spawn(actor_id id, std::unique_ptr<actor> part, turn& t) {
  children_.insert(id);
  t.actions.emplace_back(turn::spawn_request{id, std::move(part)});
}

}  // namespace troupe::core
