#include "actors/handler/handler_actor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/director/messages.hpp"
#include "actors/dispatcher/messages.hpp"
#include "actors/sink/messages.hpp"
#include "core/handoff/inbox_handoff.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

// What `on_stop` and the destructor get even when others have used up the time to stop.
constexpr duration least_time_to_stop = 100ms;

exit_reason escalation_of(const failure& why) { return {exit_kind::escalated, "escalated " + why.describe()}; }

// A copy of the factory would run the user's copy constructors on the scheduler.
detail::instance_factory by_reference(const detail::instance_factory& build) {
  return [&build] { return build(); };
}

child_plan plan_for(std::string name, handler_actor::terms given) {
  return {std::move(name), [given = std::move(given)] { return std::make_unique<handler_actor>(given); }};
}

}  // namespace

child_plan handler_for_route(const plan_ptr& plan, const route_plan& route, partition_address serves,
                             const std::shared_ptr<const topic_partition>& source) {
  const auto tell = [to = route.dispatcher](handler_event news, turn& t) { t.send(to, std::move(news)); };
  const detail::instance_factory own = by_reference(route.spec->build);
  const detail::instance_factory build = route.has_inbox() ? with_inbox(own) : own;
  return plan_for(source ? fmt::format("the handler of {}", to_string(*source)) : "a handler",
                  {plan, route.name, build, route.options().on_error, route.options().deadline, tell, serves, source});
}

child_plan handler_for_sink(const plan_ptr& plan, const sink_plan& sink) {
  const auto tell = [to = sink.queue](handler_event news, turn& t) { t.send(to, std::move(news)); };
  const sink_options& options = sink.spec->options;
  return plan_for(fmt::format("the sink {}", sink.spec->name),
                  {plan, sink.name, by_reference(sink.spec->build), options.on_error, options.deadline, tell});
}

time_point handler_actor::next_wake() const { return std::min(job_deadline_, stop_deadline_); }

void handler_actor::on_start(turn& t) {
  const auto start = [given = terms_](instance_cell& cell) {
    instance_cell fresh = given->build();
    fresh->start(given->source.get());
    cell = std::move(fresh);
    return attempt{};
  };
  begin(phase::starting, start, t);
}

void handler_actor::on_stop(const stop_order& order, turn& t) {
  stop_deadline_ = std::min(stop_deadline_, std::max(order.deadline, t.now + least_time_to_stop));
  if (phase_ == phase::idle) dispose({}, t);
  request_stop(t);
}

void handler_actor::on_message(const message& mail, turn& t) {
  open<handler_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void handler_actor::on(call_order order, turn& t) {
  if (phase_ != phase::idle) return terms_->tell_owner(call_ended{{t.self}, {verdict::not_run}, {}, false}, t);
  const auto run = [work = std::move(order.work), stop = stop_.emplace().get_token()](instance_cell& cell) {
    return work->run(*cell, stop);
  };
  begin(phase::calling, run, t);
}

void handler_actor::on(interrupt_call /*unused*/, turn& t) { request_stop(t); }

void handler_actor::on(const escalate_order& order, turn& t) {
  if (phase_ == phase::disposing) return;
  exit_reason_ = escalation_of(order.why);
  if (phase_ == phase::idle) dispose(exit_reason_, t);
}

void handler_actor::on(job_done done, turn& t) {
  job_deadline_ = never;
  stop_.reset();
  if (phase_ == phase::disposing) {
    if (done.result.what != verdict::done) {
      const std::string text = fmt::format("{}: on_stop threw {}", terms_->name, done.result.why.describe());
      t.send(ports::monitor, log_line{log_level::warning, text});
    }
    return exit(exit_reason_, t);
  }
  attempt result = overdue_ ? judge_overdue(terms_->deadline) : std::move(done.result);
  if (phase_ == phase::starting) return end_start(result, t);
  end_call(std::move(result), done.took, t);
}

void handler_actor::advance(turn& t) {
  if (t.now >= stop_deadline_ || (overdue_ && t.now >= job_deadline_)) return abandon(t);
  if (t.now < job_deadline_) return;
  overdue_ = true;
  job_deadline_ = t.now + overdue_grace;
  request_stop(t);
}

void handler_actor::begin(phase next, std::function<attempt(instance_cell&)> work, turn& t) {
  phase_ = next;
  overdue_ = false;
  job_deadline_ = later(t.now + handoff_time_limit, terms_->deadline);
  const auto guarded = [given = terms_, cell = instance_, work = std::move(work)] {
    try {
      return work(*cell);
    } catch (...) {
      return judge_exception(given->on_error, false);
    }
  };
  t.send(ports::threads, job{guarded, {t.self}});
}

void handler_actor::request_stop(turn& t) {
  if (!stop_) return;
  // A stop request runs the user's stop callbacks, so it takes a thread too.
  t.send(ports::threads, job{[stop = *stop_]() mutable {
                               stop.request_stop();
                               return attempt{};
                             },
                             {},
                             true});
  stop_.reset();
}

void handler_actor::end_start(const attempt& result, turn& t) {
  if (result.what != verdict::done) {
    const exit_kind kind = result.actor == aftermath::escalates  ? exit_kind::escalated
                           : result.what == verdict::unavailable ? exit_kind::waiting
                                                                 : exit_kind::failed;
    return dispose({kind, fmt::format("could not start: {}", result.why.describe())}, t);
  }
  if (stop_deadline_ != never) return dispose({}, t);
  phase_ = phase::idle;
  announce_ready(t);
  terms_->tell_owner(handler_ready{{t.self}, terms_->serves}, t);
}

void handler_actor::end_call(attempt result, duration took, turn& t) {
  exit_reason reason = exit_reason_;
  if (result.actor == aftermath::replaced && reason.kind == exit_kind::stopped)
    reason = {exit_kind::charged, "crashed: " + result.why.describe()};
  if (result.actor == aftermath::escalates) reason = escalation_of(result.why);
  const bool goes_on = reason.kind == exit_kind::stopped && stop_deadline_ == never;
  terms_->tell_owner(call_ended{{t.self}, std::move(result), took, goes_on}, t);
  phase_ = phase::idle;
  if (!goes_on) dispose(std::move(reason), t);
}

void handler_actor::dispose(exit_reason reason, turn& t) {
  exit_reason_ = std::move(reason);
  terms_->tell_owner(handler_leaving{{t.self}}, t);
  if (stop_deadline_ != never) stop_deadline_ = std::max(stop_deadline_, t.now + least_time_to_stop);
  // A crashed instance's state cannot be trusted, so it gets no `on_stop`.
  const auto end = [healthy = exit_reason_.kind == exit_kind::stopped](instance_cell& cell) {
    const instance_cell last = std::move(cell);
    if (last && healthy) last->stop();
    return attempt{};
  };
  begin(phase::disposing, end, t);
}

void handler_actor::abandon(turn& t) {
  const std::string text = fmt::format(
      "{}: a call did not end when it was asked to, so its thread is abandoned and may overlap later work; "
      "make it watch its stop token, or give it a timeout",
      terms_->name);
  t.send(ports::monitor, log_line{log_level::error, text, "abandoned " + terms_->name});
  t.send(registered::director, thread_abandoned{instance_});
  // Should the call have ended just now, the instance must still not be destroyed on the scheduler.
  t.send(ports::threads, job{[last_hold = std::move(instance_)] { return attempt{}; }});

  if (overdue_ && phase_ != phase::disposing) {
    const attempt result = judge_overdue(terms_->deadline);
    const bool calling = phase_ == phase::calling;
    exit_reason_ = {calling ? exit_kind::charged : exit_kind::failed, "hung: " + result.why.describe()};
    if (calling) terms_->tell_owner(call_ended{{t.self}, result, terms_->deadline, false}, t);
  }
  exit(exit_reason_, t);
}

}  // namespace troupe::core
