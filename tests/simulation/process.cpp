#include "simulation/process.hpp"

#include <algorithm>
#include <stdexcept>

#include "actors/director/messages.hpp"
#include "simulation/labels.hpp"
#include "testing/cluster/fake_changelogs.hpp"

namespace troupe::seeded {
namespace {

template <class Message, class Server>
void open(machine& host, core::address<Message> at, Server serve) {
  host.scheduler.open_port(at.id, [serve](const core::message& mail) { serve(std::move(mail.as<Message>())); });
}

}  // namespace

process::process(const surroundings& outside, int seat, const std::string& name)
    : world_{outside.all},
      audit_{outside.audit},
      history_{audit_.process_started(name)},
      machine_{world_},
      threads_{world_, machine_},
      app_{outside, machine_, threads_, history_, seat},
      plan_{make_plan(outside.logs.cluster)},
      poller_{outside, machine_, history_, plan_, seat},
      producer_{outside, machine_} {
  open(machine_, core::ports::poller, [this](auto message) { poller_.take(std::move(message)); });
  open(machine_, core::ports::producer, [this](auto message) { producer_.take(std::move(message)); });
  open(machine_, core::ports::threads, [this](auto work) { threads_.take(std::move(work)); });
  open(machine_, core::ports::monitor, [this](const auto& message) { observe(message); });

  history_.restarting = [this] { return history_.had_broken_actor && !has_own_actors(); };
  world_.trace("{}: starts", name);
  machine_.scheduler.start(core::registered::director.id, core::make_director(plan_));
}

core::plan_ptr process::make_plan(testing::fake_cluster& cluster) {
  auto plan = std::make_shared<core::consumer_plan>(core::consumer_plan{
      std::string{group_name}, world_.plan.tuning,
      [this](const core::log_line& line) { world_.trace("{}: logs: {}", history_.name, line.text); }});
  if (const auto mistakes = core::make_plan(app_, *plan); !mistakes.empty()) throw std::logic_error{mistakes.front()};
  plan->actors = machine_.actors;
  plan->clock = machine_.scheduler.clock();
  plan->changelogs = std::make_shared<testing::fake_changelogs>(cluster);
  return plan;
}

process::~process() { vanish(); }

bool process::step() {
  if (!machine_.runs() || !machine_.scheduler.has_mail()) return false;
  machine_.scheduler.serve_one();
  if (machine_.dead) {
    vanish();
  } else if (ended_ && !machine_.scheduler.has_mail()) {
    exit();
  }
  return true;
}

void process::rest() {
  if (machine_.runs()) audit_.process_rests(history_);
}

void process::wake() {
  if (machine_.runs()) machine_.scheduler.wake_at(world_.now());
}

void process::kill() {
  world_.trace("{}: is killed", history_.name);
  world_.saw(sight::crash);
  vanish();
}

void process::shut_down() {
  if (history_.must_end_by || !machine_.runs()) return;
  world_.trace("{}: is told to shut down", history_.name);
  expect_end();
  machine_.actors.send(core::registered::director, core::shut_down{});
}

void process::pause(core::duration time) {
  world_.trace("{}: is paused for {} ms", history_.name, time / 1ms);
  history_.was_paused = true;
  if (history_.must_end_by) *history_.must_end_by += time;
  machine_.pause(time);
}

void process::cut_link(core::duration time) {
  world_.trace("{}: is cut off for {} ms", history_.name, time / 1ms);
  machine_.cut_link(time);
}

void process::break_an_actor() {
  std::vector<core::actor_id> actors = machine_.scheduler.actors();
  std::erase(actors, core::registered::director.id);
  if (actors.empty() || !machine_.runs()) return;
  const core::actor_id victim = world_.random.pick(actors);
  world_.trace("{}: actor {} breaks", history_.name, static_cast<std::uint64_t>(victim));
  world_.saw(sight::broken_actor);
  history_.had_broken_actor = true;
  history_.actor_broke_at = world_.now();
  machine_.scheduler.inject_fault(victim);
}

bool process::has_own_actors() const {
  const testing::virtual_scheduler& scheduler = machine_.scheduler;
  return scheduler.has_actor(core::registered::committer.id) && scheduler.has_actor(core::registered::coordinator.id) &&
         std::ranges::all_of(plan_->routes,
                             [&](const auto& route) { return scheduler.has_actor(route.dispatcher.id); });
}

void process::observe(const core::monitor_message& message) {
  if (const auto* line = std::get_if<core::log_line>(&message)) {
    world_.trace("{}: logs: {}", history_.name, line->text);
  } else if (const auto* news = std::get_if<core::status_update>(&message)) {
    const auto* supervisor = std::get_if<core::supervisor_published>(news);
    if (supervisor != nullptr && supervisor->child_failure)
      observe_failure(supervisor->name, *supervisor->child_failure);
    const auto* route = std::get_if<core::route_published>(news);
    if (route != nullptr && route->state.breaker == breaker_state::open) world_.saw(sight::open_breaker);
  } else if (const auto* end = std::get_if<core::consumer_ended>(&message)) {
    ended_ = true;
    if ((end->failure || !history_.must_end_by) && !history_.had_broken_actor && !sink_escalated_) {
      world_.fail(promise::progress, "{} ends by itself: {}", history_.name, end->failure.value_or("no failure"));
    }
  }
}

void process::observe_failure(const std::string& supervisor, const std::string& why) {
  // The restart that follows would hide it from every other check.
  if (why.find("a fault in Troupe") != std::string::npos) {
    world_.fail(promise::progress, "in {}, {}", history_.name, why);
  }
  if (supervisor != "root" || !world_.plan.sink_is_vital || why.find("rows escalated") == std::string::npos) return;
  world_.trace("{}: fails, since {}", history_.name, why);
  sink_escalated_ = true;
  expect_end();
}

void process::expect_end() {
  if (!history_.must_end_by) history_.must_end_by = world_.now() + world_.plan.tuning.shutdown_timeout;
  poller_.expect_leave();
}

void process::exit() {
  world_.trace("{}: exits", history_.name);
  if (history_.must_end_by) world_.saw(sight::shutdown);
  if (!machine_.scheduler.actors().empty() && !history_.had_broken_actor) {
    world_.fail(promise::always_stops, "{} has ended, and left actors behind", history_.name);
  }
  audit_.process_rests(history_);
  poller_.take(core::leave_group{});
  vanish();
}

void process::vanish() {
  machine_.dead = true;
  auditor::process_died(history_);
  threads_.unwind();
  machine_.scheduler.clear();
}

}  // namespace troupe::seeded
