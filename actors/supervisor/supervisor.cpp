#include "actors/supervisor/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/dispatcher/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {

supervisor::supervisor(supervisor_plan plan) : plan_{std::move(plan)} {
  for (child_plan& each : std::exchange(plan_.children, {})) children_.push_back({std::move(each)});
}

void supervisor::on_start(turn& t) {
  std::vector<std::string> names;
  for (const child& each : children_) {
    if (names.empty() || names.back() != each.plan.name) names.push_back(each.plan.name);
  }
  t.send(ports::monitor, supervisor_published{plan_.name, std::nullopt, std::move(names)});
  if (plan_.owner) t.send(plan_.owner, pool_started{});
}

void supervisor::on_stop(const stop_order& order, turn& t) {
  end({}, order.deadline);
  for (const child& each : children_) {
    if (each.now == life::stopping) t.signal(each.id, stop_order{stop_deadline_, true});
  }
}

void supervisor::on_ready(actor_id who, turn& /*t*/) {
  const auto found = std::ranges::find(children_, who, &child::id);
  if (found == children_.end() || found->now != life::starting) return;
  found->now = life::up;
  found->waits = 0;
}

void supervisor::on_exit(const actor_exited& gone, turn& t) {
  const auto dead = std::ranges::find(children_, gone.who, &child::id);
  if (dead == children_.end()) return;
  dead->now = life::down;
  dead->id = actor_id::nobody;
  if (dead->removed) return forget(dead, t);
  const bool expected = std::exchange(dead->doomed, false);
  if (gone.reason.kind == exit_kind::stopped || (expected && !dead->plan.vital)) return;

  const std::string cause = fmt::format("{} {}", dead->plan.name, gone.reason.why);
  t.send(ports::monitor, supervisor_published{plan_.name, cause});
  if (gone.reason.kind == exit_kind::escalated || dead->plan.vital) {
    end({exit_kind::failed, dead->plan.vital ? cause : "failed: " + cause}, t.now + plan_.time_to_stop);
  } else if (gone.reason.kind == exit_kind::waiting) {
    dead->start_at = later(t.now, backoff_after(++dead->waits, plan_.policy.budget.backoff, t.chance()));
    const std::string text = fmt::format("{}: {}; trying again until it can", plan_.name, cause);
    t.send(ports::monitor, log_line{log_level::warning, text, "waiting " + plan_.name});
  } else if (gone.reason.kind == exit_kind::failed) {
    restart_group(dead, cause, t);
  }
}

void supervisor::on_message(const message& mail, turn& t) {
  open<supervisor_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void supervisor::on(add_child request, turn& /*t*/) {
  if (std::ranges::count(children_, request.key, &child::key) > 0) return;
  children_.push_back({std::move(request.plan), request.key});
}

void supervisor::on(const remove_child& request, turn& t) {
  const auto found = std::ranges::find(children_, request.key, &child::key);
  if (found == children_.end()) return t.send(plan_.owner, child_removed{request.key});
  if (found->now == life::down) return forget(found, t);
  found->removed = true;
  found->now = life::stopping;
  t.signal(found->id, stop_order{request.deadline});
}

void supervisor::restart_group(child_iterator failed, const std::string& cause, turn& t) {
  const restart_budget& budget = plan_.policy.budget;
  while (!restarts_.empty() && later(restarts_.front(), budget.within) < t.now) restarts_.pop_front();
  restarts_.push_back(t.now);
  if (std::ssize(restarts_) > budget.restarts) {
    const std::string why =
        fmt::format("gave up after {} restarts within {}: {}", budget.restarts, readable(budget.within), cause);
    return end({exit_kind::failed, why}, t.now + plan_.time_to_stop);
  }

  const auto wait = backoff_after(static_cast<int>(restarts_.size()), budget.backoff, t.chance());
  const std::string text = fmt::format("{}: {}; restarting in {}", plan_.name, cause, readable(wait));
  t.send(ports::monitor, log_line{log_level::warning, text, "restart " + plan_.name, 10});
  const strategy how = plan_.policy.strategy;
  const auto last = how == strategy::one_for_one ? failed + 1 : children_.end();
  for (auto each = how == strategy::one_for_all ? children_.begin() : failed; each != last; ++each) {
    each->start_at = later(t.now, wait);
    each->doomed = each->now != life::down;
  }
  stop_deadline_ = t.now + plan_.time_to_stop;
}

void supervisor::end(exit_reason reason, time_point deadline) {
  stop_deadline_ = ending_ ? std::min(stop_deadline_, deadline) : deadline;
  if (!ending_ || ending_->kind == exit_kind::stopped) ending_ = std::move(reason);
  for (child& each : children_) each.doomed = each.now != life::down;
}

void supervisor::forget(child_iterator removed, turn& t) {
  t.send(plan_.owner, child_removed{removed->key});
  children_.erase(removed);
}

void supervisor::advance(turn& t) {
  next_start_ = never;
  if (stop_doomed(t)) return;
  if (ending_) return exit(*ending_, t);
  start_due(t);
  if (!announced_ && std::ranges::all_of(children_, [](const child& each) { return each.now == life::up; })) {
    announced_ = true;
    announce_ready(t);
  }
}

// Returns whether any doomed child is still alive.
bool supervisor::stop_doomed(turn& t) {
  bool any = false;
  for (auto each = children_.rbegin(); each != children_.rend() && !(any && plan_.stops_in_order); ++each) {
    if (!each->doomed) continue;
    any = true;
    if (std::exchange(each->now, life::stopping) != life::stopping) {
      t.signal(each->id, stop_order{stop_deadline_, ending_.has_value()});
    }
  }
  return any;
}

void supervisor::start_due(turn& t) {
  for (child& each : children_) {
    if (each.now == life::down && each.start_at <= t.now) {
      each.id = each.plan.fixed_id == actor_id::nobody ? t.fresh_id() : each.plan.fixed_id;
      each.now = life::starting;
      spawn(each.id, each.plan.make(), t);
    }
    if (each.now == life::down) next_start_ = std::min(next_start_, each.start_at);
    if (each.now != life::up && (plan_.starts_in_order || each.plan.is_awaited)) return;
  }
}

std::unique_ptr<actor> make_supervisor(supervisor_plan plan) { return std::make_unique<supervisor>(std::move(plan)); }

}  // namespace troupe::core
