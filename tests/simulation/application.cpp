#include "simulation/application.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "core/attempt/outputs.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {
namespace {

constexpr milliseconds long_wait = 1'500ms;

struct hooks {
  application* app;

  void on_start() const { app->run_hook(); }
  void on_stop() const { app->run_hook(); }
};

struct single_actor : hooks {
  sink_ref<std::size_t> sink;

  outcome operator()(const record& /*given*/, context& ctx) const { return app->handle(ctx, sink); }
};

struct async_actor : hooks {
  sink_ref<std::size_t> sink;

  void operator()(const record& /*given*/, completion pending) const { app->launch(std::move(pending), sink); }
};

struct batch_actor : hooks {
  sink_ref<std::size_t> sink;

  outcome operator()(std::span<const record> all, batch_context& ctx) const {
    return app->handle_batch(all.size(), ctx, sink);
  }
};

struct sink_actor : hooks {
  outcome operator()(std::span<const std::size_t> items, const std::stop_token& stop) const {
    return app->write(items, stop);
  }
};

}  // namespace

application::application(const surroundings& outside, machine& host, threads& pool, process_history& history, int seat)
    : supervision_tree{"app", outside.all.plan.policy},
      world_{outside.all},
      audit_{outside.audit},
      machine_{host},
      threads_{pool},
      stores_{outside, host, pool, history, seat} {
  const scenario& plan = world_.plan;
  supervision_tree& store = plan.sink_is_vital ? *this : supervisor("store", plan.policy);
  const auto rows = store.sink<std::size_t>("rows", sink_actor{{this}}, plan.sink);
  for (std::size_t index = 0; index < plan.routes.size(); ++index) {
    const route_shape& each = plan.routes[index];
    route_options options = stores_.options_for(index);
    if (options.lane_key && plan.changes_lane_key && world_.random.one_in(2)) {
      options.lane_key = [](const record& given) { return lane_name(given.key(), true); };
    }
    if (each.kind == detail::call_kind::single) route(each.topic, single_actor{{this}, rows}, options);
    if (each.kind == detail::call_kind::async) route(each.topic, async_actor{{this}, rows}, options);
    if (each.kind == detail::call_kind::batch) route(each.topic, batch_actor{{this}, rows}, options);
  }
}

// Outputs are made first, so that those of a call that fails exist and must be discarded.
outcome application::handle(context& ctx, sink_ref<std::size_t> sink) {
  call_history* call = start_call(ctx, actor_is_gone());
  if (call == nullptr) return done;
  if (call->record.what->kills) return die_in(*call);
  const std::int64_t output_bytes = make_outputs(*call, ctx, sink);
  const bool cut_short = take_time(call->assignment.route.deadline, call->stop);
  if (machine_.dead) return done;
  const answer chosen = answer_for(*call, cut_short);
  end_call(*call, chosen, output_bytes);
  return give(chosen);
}

call_history* application::start_call(const context& ctx, std::function<bool()> abandoned) {
  if (machine_.dead) return nullptr;
  return audit_.call_started(audit_.assignment(assignment_of(ctx.record())), offset_of(ctx.record()), ctx.stop_token(),
                             std::move(abandoned));
}

std::function<bool()> application::actor_is_gone() const {
  return [this, actor = threads_.employer()] { return !machine_.scheduler.has_actor(actor); };
}

std::int64_t application::make_outputs(call_history& call, context& ctx, sink_ref<std::size_t> sink) const {
  stores_.keep(call, ctx);
  if (call.record.what->sends) ctx.send(sink, call.number);
  if (!call.record.what->emits) return 0;
  output made{world_.plan.routes[call.assignment.log.route].output_topic(), std::string{ctx.record().key()},
              std::to_string(call.number)};
  const std::int64_t cost = core::cost_of(core::packed_output{made});
  ctx.emit(std::move(made));
  return cost;
}

application::answer application::answer_for(const call_history& call, bool cut_short) {
  if (call.record.what->stuck && world_.obstacles_stand) return answer::unavailable;
  const route_shape& route = call.assignment.shape;
  const bool can_wait =
      route.kind != detail::call_kind::batch && route.keeps != storage::inbox && route.options.retry_topics.empty();
  if (!cut_short && can_wait && world_.plan.has_long_waits && world_.stormy && world_.random.one_in(20))
    return answer::later;
  return cut_short ? answer::retry : draw_answer();
}

void application::end_call(call_history& call, answer chosen, std::int64_t output_bytes) {
  audit_.call_ended(call, chosen < answer::exception ? give(chosen).what : outcome::kind::retry, output_bytes);
  if (chosen == answer::later) audit_.retry_put_off(call, long_wait);
}

outcome application::die_in(const call_history& call) {
  if (world_.random.one_in(2)) threads_.sleep(world_.random.between(0ms, 40ms));
  strike(call);
  return done;
}

// The process cannot be torn down from one of its own stacks. It only stops here, and `process::step` does the rest.
void application::strike(const call_history& call) {
  if (!std::exchange(machine_.dead, true)) audit_.killer_struck(call);
}

// A write stores its batch first, so one that is cut short has stored what it does not acknowledge.
outcome application::write(std::span<const std::size_t> items, const std::stop_token& stop) {
  if (machine_.dead || stop.stop_requested()) return retry("cancelled");
  answer chosen = draw_answer();
  if (world_.plan.gentle && chosen != answer::done) chosen = answer::unavailable;
  for (const std::size_t item : items) {
    audit_.output_released(audit_.call(item));
    audit_.write_started(audit_.call(item));
    if (chosen == answer::done) audit_.output_stored(audit_.call(item), destination::sink);
  }

  for (const std::size_t item : items) ++audit_.call(item).record.doubtful_writes;
  const time_point began = world_.now();
  if (take_time(world_.plan.sink.deadline, stop)) chosen = answer::retry;
  if (machine_.dead) return done;

  const bool blameless =
      (chosen == answer::done || chosen == answer::unavailable) && world_.now() - began < world_.plan.sink.deadline / 2;
  for (const std::size_t item : items) {
    if (blameless) --audit_.call(item).record.doubtful_writes;
    if (chosen == answer::done) audit_.output_acknowledged(audit_.call(item), destination::sink);
  }
  return give(chosen);
}

void application::run_hook() {
  if (machine_.dead) return;
  if (world_.strikes(fault::failed_hook, 30)) threads_.sleep(world_.random.one_in(4) ? 1h : 300ms);
  if (world_.strikes(fault::failed_hook, 10)) throw std::runtime_error{"a hook failed"};
}

application::answer application::draw_answer() {
  constexpr std::array failures{answer::retry, answer::retry, answer::reject, answer::unavailable, answer::exception};
  if (world_.strikes(fault::failed_call, 8)) return world_.random.pick(failures);
  return world_.strikes(fault::escalation, 60) ? answer::escalation : answer::done;
}

std::optional<application::pace> application::draw_pace(milliseconds deadline) {
  dice& random = world_.random;
  milliseconds time = 0ms;
  if (world_.strikes(fault::slow_call, 30)) {
    time = random.one_in(10) ? 1h : random.between(100ms, deadline + 1500ms);
  } else if (random.one_in(world_.plan.one_call_takes_time_in)) {
    time = random.between(0ms, random.one_in(10) ? 100ms : 15ms);
  } else {
    return std::nullopt;
  }
  return pace{time, !random.one_in(3)};
}

bool application::take_time(milliseconds deadline, const std::stop_token& stop) {
  const std::optional<pace> drawn = draw_pace(deadline);
  if (!drawn) return false;
  threads_.sleep(drawn->time, drawn->heeds_stop ? stop : std::stop_token{});
  return drawn->heeds_stop && stop.stop_requested();
}

outcome application::give(answer chosen) {
  switch (chosen) {
    case answer::retry:
      return retry("busy");
    case answer::later:
      return retry("later", long_wait);
    case answer::reject:
      return reject("bad");
    case answer::unavailable:
      return unavailable("down");
    case answer::exception:
      throw std::runtime_error{"crash"};
    case answer::escalation:
      throw std::logic_error{"escalation"};
    case answer::done:
      break;
  }
  return done;
}

}  // namespace troupe::seeded
