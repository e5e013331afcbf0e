#include "simulation/seeded/application.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "core/outputs.hpp"
#include "simulation/seeded/labels.hpp"

namespace troupe::seeded {
namespace {

struct hooks {
  application* app;

  void on_start() const { app->run_hook(); }
  void on_stop() const { app->run_hook(); }
};

struct handler_actor : hooks {
  sink_ref<std::size_t> sink;

  outcome operator()(const record& given, context& ctx) const { return app->handle(given, ctx, sink); }
};

struct sink_actor : hooks {
  outcome operator()(std::span<const std::size_t> items, const std::stop_token& stop) const {
    return app->write(items, stop);
  }
};

}  // namespace

application::application(world& all, auditor& audit, machine& host, threads& pool)
    : supervision_tree{"app", all.plan.policy}, world_{all}, audit_{audit}, machine_{host}, threads_{pool} {
  supervision_tree& store = all.plan.sink_is_vital ? *this : supervisor("store", all.plan.policy);
  const auto rows = store.sink<std::size_t>("rows", sink_actor{{this}}, all.plan.sink);
  for (const route_shape& each : all.plan.routes) route(each.topic, handler_actor{{this}, rows}, each.options);
}

// Outputs are made first, so that those of a call that fails exist and must be discarded.
outcome application::handle(const record& given, context& ctx, sink_ref<std::size_t> sink) {
  if (machine_.dead) return done;
  assignment_history& under = audit_.assignment(number_in(*given.header(assignment_header)));
  const auto abandoned = [this, actor = threads_.employer()] { return !machine_.stage.has_actor(actor); };
  call_history* call = audit_.call_started(under, given.offset(), ctx.stop_token(), abandoned);
  if (call == nullptr) return done;

  const input& what = *call->record.what;
  if (what.kills) return die_in(*call);
  std::int64_t output_bytes = 0;
  if (what.emits) {
    output made{world_.plan.routes[under.log.route].output_topic(), std::string{given.key()},
                std::to_string(call->number)};
    output_bytes = core::cost_of(made);
    ctx.emit(std::move(made));
  }
  if (what.sends) ctx.send(sink, call->number);

  const bool cut_short = take_time(under.route.deadline, call->stop);
  if (machine_.dead) return done;
  const answer chosen = what.stuck && world_.obstacles_stand ? answer::unavailable
                        : cut_short                          ? answer::retry
                                                             : draw_answer();
  audit_.call_ended(*call, chosen < answer::exception ? give(chosen).what : outcome::kind::retry, output_bytes);
  return give(chosen);
}

// The process cannot be torn down from one of its own stacks. It only stops here, and `process::step` does the rest.
outcome application::die_in(const call_history& call) {
  if (world_.random.one_in(2)) threads_.sleep(world_.random.between(0ms, 40ms));
  if (!std::exchange(machine_.dead, true)) audit_.killer_struck(call);
  return done;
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

bool application::take_time(milliseconds deadline, const std::stop_token& stop) {
  dice& random = world_.random;
  milliseconds time = 0ms;
  if (world_.strikes(fault::slow_call, 30)) {
    time = random.one_in(10) ? 1h : random.between(100ms, deadline + 1500ms);
  } else if (random.one_in(world_.plan.one_call_takes_time_in)) {
    time = random.between(0ms, random.one_in(10) ? 100ms : 15ms);
  } else {
    return false;
  }
  const bool heeds_stop = !random.one_in(3);
  threads_.sleep(time, heeds_stop ? stop : std::stop_token{});
  return heeds_stop && stop.stop_requested();
}

outcome application::give(answer chosen) {
  switch (chosen) {
    case answer::retry:
      return retry("busy");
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
