#include "simulation/machine.hpp"

#include <algorithm>
#include <utility>

namespace troupe::seeded {
namespace {

// Troupe's own fixed addresses are lower, and those that a plan plans are higher.
core::address<machine::action> address_of(machine::worker who) {
  return {core::actor_id{core::registered::first_planned_id - 1 - static_cast<std::uint64_t>(who)}};
}

}  // namespace

machine::machine(world& all) : scheduler{all.random.any()}, actors{scheduler.message_sender()}, world_{all} {
  scheduler.wake_at(all.now());
  for (const worker who : {worker::poller, worker::producer, worker::threads}) {
    scheduler.open_port(address_of(who).id, [](const core::message& mail) { mail.as<action>()(); });
  }
}

void machine::after(core::duration wait, worker who, action what) {
  if (dead) return;
  if (wait == 0ms) return actors.send(address_of(who), std::move(what));
  scheduler.schedule(world_.now() + wait,
                     [this, who, what = std::move(what)]() mutable { actors.send(address_of(who), std::move(what)); });
}

void machine::to_brokers(action what) {
  if (cut_) return held_back_.push_back([this, what] { to_brokers(what); });
  world_.after(transit(last_arrival_there_), std::move(what));
}

void machine::from_brokers(action what) {
  if (cut_) return held_back_.push_back([this, what] { from_brokers(what); });
  after(transit(last_arrival_here_), worker::poller, std::move(what));
}

void machine::when_linked(worker who, action what) {
  if (cut_) return held_back_.push_back([this, who, what] { after(0ms, who, what); });
  after(0ms, who, std::move(what));
}

void machine::pause(core::duration time) { paused_until_ = std::max(paused_until_, world_.now() + time); }

void machine::cut_link(core::duration time) {
  if (std::exchange(cut_, true)) return;
  world_.after(time, [this] {
    cut_ = false;
    for (const action& each : std::exchange(held_back_, {})) each();
  });
}

time_point machine::next_wake() const { return runs() ? scheduler.next_wake() : paused_until_; }

core::duration machine::transit(time_point& last_arrival) {
  const milliseconds longest = world_.strikes(fault::failed_commit, 20) ? 150ms : 4ms;
  last_arrival = std::max(last_arrival, world_.now() + world_.random.between(1ms, longest));
  return last_arrival - world_.now();
}

}  // namespace troupe::seeded
