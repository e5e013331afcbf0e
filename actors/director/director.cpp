#include "actors/director/director.hpp"

#include <fmt/core.h>

#include "actors/committer/messages.hpp"
#include "actors/coordinator/messages.hpp"
#include "actors/director/root_plan.hpp"
#include "actors/dispatcher/messages.hpp"
#include "actors/sink/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {

director::director(plan_ptr plan) : plan_{std::move(plan)} {
  for (const route_plan& route : plan_->routes) {
    controls_.push_back(route.first_controls);
    group_controls_.push_back({route.options().group_rate_limit});  // The test kit's only member keeps all of it.
  }
}

void director::on_start(turn& t) {
  root_ = t.fresh_id();
  spawn(root_, make_supervisor(plan_root(plan_)), t);
}

void director::on_message(const message& mail, turn& t) {
  open<director_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void director::on_exit(const actor_exited& gone, turn& t) {
  const bool was_asked = stopping_ || gone.reason.kind != exit_kind::stopped;
  exit(was_asked ? gone.reason : exit_reason{exit_kind::failed, "a fault in Troupe: its actors stopped unasked"}, t);
}

// Nobody watches the director, so every way out must pass here.
void director::on_end(turn& t) {
  if (!failure_ && reason_for_exit().kind != exit_kind::stopped) failure_ = reason_for_exit().why;
  t.send(ports::monitor, consumer_ended{failure_});
}

void director::advance(turn& t) {
  if (t.now < next_pulse_) return;
  next_pulse_ = t.now + publication_interval;
  std::erase_if(abandoned_, [](const auto& hold) { return hold.expired(); });
  t.send(ports::monitor, actors_pulse{abandoned_.size(), stopping_});
}

void director::on(shut_down request, turn& t) {
  const bool is_early = plan_->tuning.until_end && !request.is_at_end && !stopping_;
  if (is_early && !request.failure) request.failure = "it was stopped before the end; run it again to go on";
  if (!failure_) failure_ = std::move(request.failure);
  if (std::exchange(stopping_, true)) return;
  next_pulse_ = t.now;
  t.send(ports::monitor, log_line{log_level::info, failure_ ? "stopping: " + *failure_ : "stopping"});
  t.signal(root_, stop_order{t.now + plan_->tuning.time_for_actors_to_stop(), true});
}

void director::on(thread_abandoned stuck, turn& t) {
  abandoned_.push_back(std::move(stuck.hold));
  std::erase_if(abandoned_, [](const auto& hold) { return hold.expired(); });
  if (abandoned_.size() <= plan_->tuning.most_abandoned_threads) return;
  t.send(registered::committer, end_uncleanly{});
  on(shut_down{fmt::format("{} threads are stuck in calls that ignore their stop request", abandoned_.size())}, t);
}

void director::on(const steer_route& command, turn& t) {
  const detail::route_command& order = command.order;
  const bool discards = order.what == detail::route_command::kind::dead_letter;
  if (discards || order.what == detail::route_command::kind::wake) {
    return t.send(registered::coordinator,
                  steer_record{{order.topic, order.partition.value_or(0)}, order.offset, discards});
  }
  if (order.what == detail::route_command::kind::blame) {
    const route_plan& route = plan_->routes.at(command.route);
    for (const sink_plan& sink : plan_->sinks) t.send(sink.queue, items_blamed{&route});
    return t.send(route.dispatcher, suspects_blamed{});
  }
  controls_.at(command.route).apply(order);
  on(controls_wanted{command.route}, t);
}

void director::on(steer_for_group command, turn& t) {
  group_controls_.at(command.route) = std::move(command.controls);
  on(controls_wanted{command.route}, t);
}

void director::on(controls_wanted request, turn& t) {
  const std::size_t route = request.route;
  t.send(plan_->routes.at(route).dispatcher, controls_.at(route).with(group_controls_.at(route)));
}

std::unique_ptr<actor> make_director(plan_ptr plan) { return std::make_unique<director>(std::move(plan)); }

}  // namespace troupe::core
