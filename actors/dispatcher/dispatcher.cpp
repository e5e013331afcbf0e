#include "actors/dispatcher/dispatcher.hpp"

#include <algorithm>

#include "actors/director/messages.hpp"
#include "actors/quarantine/messages.hpp"
#include "core/handoff/async_handoff.hpp"
#include "core/mailbox/budget.hpp"

namespace troupe::core {
namespace {

// Async attempts that start together end together, and their places in flight are empty until the next have started.
// An inbox's transaction must dwarf its commit, and still not hold its locks for long.
handoff_sizer sizer_for(const route_plan& route, const tuning& limits) {
  if (route.kind() == detail::call_kind::async) {
    const auto part = static_cast<std::size_t>(std::max(route.options().in_flight / 16, 128));
    return handoff_sizer{std::min(limits.largest_handoff, part)};
  }
  if (!route.has_inbox()) return handoff_sizer{limits.largest_handoff};
  return handoff_sizer{std::min(limits.largest_handoff, route.options().inbox.largest_transaction),
                       std::chrono::milliseconds{25}};
}

}  // namespace

dispatcher::dispatcher(plan_ptr plan, const route_plan& route)
    : plan_{std::move(plan)},
      route_{route},
      gate_{route},
      blame_{route.name},
      sizer_{sizer_for(route, plan_->tuning)},
      lender_{share_of_a_route(plan_->tuning, plan_->routes.size()).bytes / 2},
      attempts_{plan_, route} {}

time_point dispatcher::next_wake() const {
  return std::min({closings_.empty() ? never : closings_.front().first, has_a_match() ? gate_.opens_at() : never,
                   attempts_.next_wake(), next_publication_});
}

void dispatcher::on_start(turn& t) {
  t.send(registered::director, controls_wanted{route_.index});
  announce_ready(t);
}

void dispatcher::on_end(turn& t) {
  attempts_.interrupt([](const auto& /*any*/) { return true; });
  attempts_.advance(t);
  if (!meter_.empty()) publish(t);
}

void dispatcher::on_message(const message& mail, turn& t) {
  open<dispatcher_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void dispatcher::on(partition_opened opened, turn& t) {
  partitions_[opened.partition] = {.name = std::move(opened.source), .shares_with = opened.shares_with};
  t.watch(opened.partition.id);
  if (hold_told_ > t.now) t.send(opened.partition, route_held{hold_told_});
  if (per_partition()) add_handler(opened.partition, t);
}

void dispatcher::on(work_offered offer, turn& /*t*/) {
  const auto found = partitions_.find(offer.partition);
  if (found == partitions_.end()) return;
  found->second.has_work = true;
  line_up(offer.partition);
}

void dispatcher::on(work_granted grant, turn& t) {
  const auto found = partitions_.find(grant.partition);
  if (found == partitions_.end()) return;
  const request asked = std::exchange(found->second.asked, std::nullopt).value_or(request{});
  found->second.has_work = grant.has_more;
  lender_.answered(grant.partition);
  line_up_unblocked();

  if (grant.work && handlers_.contains(asked.handler) && gate_.admits(*found->second.name, t.now)) {
    gate_.give_back(asked.reserved - grant.work->size());
    begin_call(grant.partition, asked.handler, std::move(grant.work), t);
  } else {
    if (grant.work) t.send(grant.partition, grant.work->close());
    gate_.give_back(asked.reserved);
    free_handler(asked.handler);
  }
  line_up(grant.partition);
}

void dispatcher::on(interrupt_partition order, turn& t) {
  interrupt([&](const auto& call) { return call.partition == order.partition; }, t);
}

void dispatcher::on(interrupt_record order, turn& t) {
  if (route_.kind() == detail::call_kind::async) return attempts_.interrupt(order.partition, order.which);
  for (auto& [handler, call] : calls_) {
    if (call.from.partition != order.partition || !call.work->has(order.which)) continue;
    close(call, t);
    if (call.work->has(order.which)) t.send(handler, interrupt_call{});  // It may have ended, or not begun.
  }
}

void dispatcher::on(retire_handler order, turn& t) {
  const auto found = partitions_.find(order.partition);
  if (found == partitions_.end()) return;
  found->second.retiring = true;
  t.send(route_.pool, remove_child{order.partition.id, order.deadline});
}

void dispatcher::on(lease_changed lease, turn& t) {
  gate_.set_lease(lease.held);
  if (!lease.held) interrupt([](const auto& /*any*/) { return true; }, t);
}

void dispatcher::on(pool_started /*unused*/, turn& t) {
  for (const auto& [partition, state] : partitions_) {
    if (state.retiring) {
      t.send(partition, handler_retired{});
    } else {
      add_handler(partition, t);
    }
  }
}

void dispatcher::on(child_removed removed, turn& t) { t.send(partition_address{removed.key}, handler_retired{}); }

void dispatcher::on(handler_event news, turn& t) {
  std::visit([&](auto message) { on(std::move(message), t); }, std::move(news));
}

void dispatcher::on(handler_ready ready, turn& t) {
  handlers_[ready.handler] = ready.serves;
  t.watch(ready.handler.id);
  free_handler(ready.handler);
}

void dispatcher::on(call_ended ended, turn& t) {
  const auto entry = calls_.extract(ended.handler);
  if (!entry) return;
  running_call& call = entry.mapped();
  close(call, t);
  sizer_.observe(call.work->started(), ended.took);
  meter_.time_handoff(route_, call.work->started(), ended.took);
  report(call.from, {call.work->end(std::move(ended.result))}, t);
  report_if_left(call.from.partition, t);
  if (ended.takes_more) free_handler(ended.handler);
}

// The instance's destructor may drop its completions, and their records are not to blame.
void dispatcher::on(handler_leaving leaving, turn& /*t*/) {
  attempts_.interrupt([&](const auto& call) { return call.handler == leaving.handler; });
}

void dispatcher::on(attempt_completed completed, turn& t) {
  if (std::optional<async_attempts::result_for_record> known = attempts_.complete(std::move(completed)))
    receive(std::move(*known), t);
}

void dispatcher::on(completions_queued /*unused*/, turn& t) {
  for (attempt_completed& each : attempts_.next_run()) on(std::move(each), t);
}

void dispatcher::on(dead_letter_wanted plea, turn& t) {
  t.send(plea.partition, dead_letter_ruled{gate_.allow_dead_letter(t)});
}

void dispatcher::on(route_controls controls, turn& t) {
  gate_.obey(std::move(controls), t);
  for (auto& [handler, call] : calls_) close(call, t);
  for (const auto& [partition, state] : partitions_) line_up(partition);
}

void dispatcher::on(const overdraft_changed& news, turn& /*t*/) {
  if (partitions_.contains(news.partition)) lender_.note(news);
}

void dispatcher::on_exit(const actor_exited& gone, turn& t) {
  if (partitions_.contains({gone.who})) return drop_partition({gone.who}, t);
  const auto dead = handlers_.extract({gone.who});
  if (!dead) return;
  on(call_ended{dead.key(), {verdict::not_run}, handoff_time_limit, false}, t);
  on(handler_leaving{dead.key()}, t);
  const auto owner = partitions_.find(dead.mapped());
  std::erase(owner == partitions_.end() ? idle_ : owner->second.idle, dead.key());
}

void dispatcher::advance(turn& t) {
  for (; !closings_.empty(); closings_.pop_front()) {
    const auto [due, handler] = closings_.front();
    const auto found = calls_.find(handler);
    if (found == calls_.end() || found->second.close_at != due) continue;
    if (due > t.now) break;
    close(found->second, t);
    sizer_.observe(found->second.work->started(), handoff_time_limit);
  }
  if (attempts_.next_wake() <=
      t.now) {  // An attempt that never got a thread is taken back before it could be given up.
    for (auto& [handler, call] : calls_) {
      if (call.close_at <= t.now) close(call, t);
    }
  }
  while (std::optional<async_attempts::result_for_record> lost = attempts_.give_up_one(t.now))
    receive(std::move(*lost), t);
  report_completed(t);
  attempts_.advance(t);
  line_up_unblocked();
  while (has_a_match() && gate_.opens_at() <= t.now) ask_for_work(t);
  if (has_a_match()) gate_.note_wait(t.now);
  if (gate_.tell_changes(t) || t.now >= next_publication_) publish(t);
}

bool dispatcher::lacks_a_handler() const {
  if (!per_partition()) return idle_.empty();
  return std::ranges::any_of(partitions_,
                             [](const auto& entry) { return entry.second.idle.empty() && !entry.second.shares_with; });
}

void dispatcher::publish(turn& t) {
  next_publication_ = t.now + publication_interval;
  route_published report = gate_.describe(t.now);
  if (report.obstacle == wait_cause::unknown && lender_.holds_back()) report.obstacle = wait_cause::outputs;
  if (report.obstacle == wait_cause::unknown && lacks_a_handler()) report.obstacle = wait_cause::handler;
  report.state.handler_time = meter_.take();
  report.state.suspects = blame_.suspects();
  report.state.out_of_patience = blame_.is_out_of_patience(t.now);
  t.send(ports::monitor, std::move(report));
}

// One partition at a time is asked for a probe. Otherwise the first to answer would get every one.
bool dispatcher::has_a_match() const {
  if (line_.empty() || (!per_partition() && idle_.empty())) return false;
  return gate_.circuit().closed() ||
         std::ranges::none_of(partitions_, [](const auto& entry) { return entry.second.asked.has_value(); });
}

std::vector<handler_address>& dispatcher::idle_for(source& partition) {
  if (!per_partition()) return idle_;
  const auto owner = partitions_.find(partition.shares_with);
  return owner == partitions_.end() ? partition.idle : owner->second.idle;
}

void dispatcher::add_handler(partition_address partition, turn& t) {
  if (partitions_.at(partition).shares_with) return;
  t.send(route_.pool,
         add_child{partition.id, handler_for_route(plan_, route_, partition, partitions_.at(partition).name)});
}

void dispatcher::free_handler(handler_address handler) {
  const auto found = handlers_.find(handler);
  if (found == handlers_.end()) return;
  if (!per_partition()) return idle_.push_back(handler);
  if (const auto owner = partitions_.find(found->second); owner != partitions_.end()) {
    owner->second.idle.push_back(handler);
    for (const auto& [partition, state] : partitions_) {
      if (state.shares_with == owner->first) line_up(partition);
    }
    line_up(owner->first);
  }
}

void dispatcher::line_up(partition_address partition) {
  source& state = partitions_.at(partition);
  if (!state.has_work || state.in_line || state.asked) return;
  state.in_line = true;
  line_.push_back(partition);
}

void dispatcher::line_up_unblocked() {
  for (const partition_address each : lender_.take_unblocked()) line_up(each);
}

// A partition that is passed over lines up again when its own handler is free, or when the controls change.
void dispatcher::ask_for_work(turn& t) {
  const partition_address partition = line_.front();
  line_.pop_front();
  source& next = partitions_.at(partition);
  next.in_line = false;
  std::vector<handler_address>& idle = idle_for(next);
  work_wanted wanted{0, !gate_.circuit().closed() && !blame_.wants_oldest(t)};
  if (idle.empty() || gate_.is_paused(*next.name) || !lender_.prepare(partition, wanted)) return;

  const bool batches = route_.kind() == detail::call_kind::batch;
  const std::size_t most = batches ? static_cast<std::size_t>(route_.batch.records) : sizer_.size();
  wanted.most = gate_.reserve(most, t.now);
  next.asked = {idle.back(), wanted.most};
  idle.pop_back();
  t.send(partition, wanted);
}

void dispatcher::begin_call(partition_address partition, handler_address handler, std::shared_ptr<handoff> work,
                            turn& t) {
  const running_call call{{partition, handler, gate_.circuit().begin_call(t.now, t.chance()), blame_.begin_call()},
                          work,
                          t.now + handoff_time_limit};
  if (work->size() > 1 && !route_.runs_in_batches()) closings_.emplace_back(call.close_at, handler);
  if (const auto* launches = dynamic_cast<const async_handoff*>(work.get())) {
    for (std::size_t index = 0; index < work->size(); ++index) {
      attempts_.add(launches->attempt_at(index), call.from, launches->record_at(index), t.now);
    }
  }
  calls_.insert({handler, call});
  t.send(handler, call_order{std::move(work)});
}

void dispatcher::interrupt(const call_filter& chosen, turn& t) {
  for (auto& [handler, call] : calls_) {
    if (!chosen(call.from)) continue;
    close(call, t);
    t.send(handler, interrupt_call{});
  }
  attempts_.interrupt(chosen);
}

void dispatcher::close(running_call& call, turn& t) {
  if (std::exchange(call.closed, true)) return;
  handoff_report known = call.work->close();
  gate_.give_back(known.unrun.size());
  if (const auto* launches = dynamic_cast<const async_handoff*>(call.work.get())) {
    for (std::size_t index = launches->started(); index < launches->size(); ++index) {
      attempts_.cancel(*launches->attempt_at(index));
    }
  }
  report(call.from, std::move(known), t);
}

void dispatcher::drop_partition(partition_address partition, turn& t) {
  on(interrupt_partition{partition}, t);
  attempts_.orphan(partition, t.now);
  blame_.forget(partition.id);
  lender_.forget(partition);
  const source gone = std::move(partitions_.extract(partition).mapped());
  std::erase(line_, partition);
  if (gone.asked) {
    gate_.give_back(gone.asked->reserved);
    free_handler(gone.asked->handler);
  }
  if (per_partition() && !gone.shares_with) {
    t.send(route_.pool, remove_child{partition.id, t.now + plan_->tuning.drain_timeout});
  }
  report_if_left(partition, t);
}

void dispatcher::report_if_left(partition_address partition, turn& t) const {
  const auto serves_it = [&](const auto& entry) { return entry.second.from.partition == partition; };
  if (partitions_.contains(partition) || attempts_.serves(partition) || std::ranges::any_of(calls_, serves_it)) return;
  t.send(registered::isolation_arbiter, partition_left{partition});
}

std::unique_ptr<actor> make_dispatcher(plan_ptr plan, const route_plan& route) {
  return std::make_unique<dispatcher>(std::move(plan), route);
}

}  // namespace troupe::core
