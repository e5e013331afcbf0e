#include "testing/virtual_scheduler.hpp"

#include <algorithm>
#include <utility>

namespace troupe::testing {

using core::actor_id;
using core::turn;

virtual_scheduler::virtual_scheduler(std::optional<std::uint64_t> seed) {
  if (seed) shuffle_.emplace(*seed);
}

std::function<core::wall_time()> virtual_scheduler::clock() const {
  return [scheduler = std::weak_ptr{self_}] {
    const auto alive = scheduler.lock();
    return alive ? (*alive)->wall_time() : wall_time_at({});
  };
}

core::message_sender virtual_scheduler::message_sender() {
  return core::message_sender{[scheduler = std::weak_ptr{self_}](actor_id to, core::event what) {
    if (const auto alive = scheduler.lock()) (*alive)->deliver(to, std::move(what));
  }};
}

void virtual_scheduler::start(actor_id id, std::unique_ptr<core::actor> part, actor_id parent) {
  actors_[id] = {std::move(part), {parent}};
  deliver(id, core::started{parent});
}

bool virtual_scheduler::run_until(core::time_point limit, const std::function<bool()>& done) {
  while (true) {
    while (has_mail()) serve_one();
    if (done()) return true;
    const core::time_point next = next_wake();
    // Even a wait of no time takes a moment, or a retry with no backoff would stop the clock.
    now_ = std::max(now_, std::min(limit, next > now_ ? next : now_ + std::chrono::milliseconds{1}));
    if (next > limit || (now_ >= limit && next < limit)) return false;
    wake_at(now_);
  }
}

void virtual_scheduler::inject_fault(actor_id victim) {
  turn t{victim, now_, wall_time(), ids_};
  actors_.at(victim).part->exit({core::exit_kind::failed, "had an injected fault"}, t);
  carry_out(t);
}

void virtual_scheduler::clear() {
  // Whatever these destroy may drop a completion, and so send a message.
  const auto actors = std::exchange(actors_, {});
  const auto mail = std::exchange(mailboxes_, {});
  const auto agenda = std::exchange(agenda_, {});
  turns_.clear();
}

std::vector<actor_id> virtual_scheduler::actors() const {
  std::vector<actor_id> all;
  for (const auto& [id, each] : actors_) all.push_back(id);
  return all;
}

void virtual_scheduler::deliver(actor_id to, core::event what) {
  if (!actors_.contains(to) && !ports_.contains(to)) return;
  mailboxes_[to].push_back(std::move(what));
  turns_.push_back(to);
}

void virtual_scheduler::serve_one() {
  if (shuffle_) std::swap(turns_.front(), turns_[(*shuffle_)() % turns_.size()]);
  const actor_id id = turns_.front();
  turns_.pop_front();
  std::deque<core::event>& mailbox = mailboxes_.at(id);
  core::event what = std::move(mailbox.front());
  mailbox.pop_front();

  if (const auto found = ports_.find(id); found != ports_.end()) return found->second(std::get<core::message>(what));
  turn t{id, now_, wall_time(), ids_};
  actors_.at(id).part->step(std::move(what), t);
  carry_out(t);
}

void virtual_scheduler::carry_out(turn& t) {
  const auto watch = [&](const turn::watch_request& watch_request) {
    const auto target = actors_.find(watch_request.target);
    if (target == actors_.end()) return deliver(t.self, core::actor_exited{watch_request.target, {}});
    target->second.watchers.push_back(t.self);
  };
  const auto end = [&](const turn::exit_request& exit_request) {
    const auto gone = actors_.extract(t.self);
    const auto unread = mailboxes_.extract(t.self);
    std::erase(turns_, t.self);
    for (const actor_id watcher : gone.mapped().watchers)
      deliver(watcher, core::actor_exited{t.self, exit_request.reason});
  };
  for (turn::action& each : t.actions) {
    std::visit(core::overloaded{[&](turn::delivery& mail) { deliver(mail.to, std::move(mail.what)); },
                                [&](turn::spawn_request& child) { start(child.id, std::move(child.part), t.self); },
                                watch, end},
               each);
  }
}

core::time_point virtual_scheduler::next_wake() const {
  core::time_point first = agenda_.empty() ? core::never : agenda_.begin()->first;
  for (const auto& [id, each] : actors_) first = std::min(first, each.part->next_wake());
  return first;
}

void virtual_scheduler::wake_at(core::time_point time) {
  now_ = time;
  for (const auto& [id, each] : actors_) {
    if (each.part->next_wake() <= now_) deliver(id, core::alarm{});
  }
  while (!agenda_.empty() && agenda_.begin()->first <= now_) agenda_.extract(agenda_.begin()).mapped()();
}

}  // namespace troupe::testing
