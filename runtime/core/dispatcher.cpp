#include "core/dispatcher.hpp"

#include <algorithm>

#include "core/host.hpp"

namespace troupe::core {

dispatcher::dispatcher(blueprint_ptr plan, const route_plan& route)
    : plan_{std::move(plan)}, route_{route}, gate_{route.options()}, sizer_{plan_->tuning.largest_handoff} {}

time_point dispatcher::next_wake() const {
  const bool only_the_gate_waits = !line_.empty() && (per_partition() || !idle_.empty());
  return std::min(closings_.empty() ? never : closings_.front().first, only_the_gate_waits ? gate_.opens_at() : never);
}

void dispatcher::on_letter(const letter& mail, turn& t) {
  open<dispatcher_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void dispatcher::on(partition_opened opened, turn& t) {
  partitions_[opened.partition].name = std::move(opened.source);
  t.watch(opened.partition.id);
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
  const host_address host = std::exchange(found->second.asked_for, std::nullopt).value_or(host_address{});
  found->second.has_work = grant.has_more;

  if (grant.work && hosts_.contains(host) && gate_.admits(t.now)) {
    const time_point close_at = t.now + handoff_patience;
    if (grant.work->size() > 1) closings_.emplace_back(close_at, host);
    calls_.insert({host, {grant.partition, grant.work, gate_.begin_call(t.now, t.chance()), close_at}});
    t.send(host, call_order{std::move(grant.work)});
  } else {
    if (grant.work) t.send(grant.partition, handoff_report{grant.work, 0, {}, 0, grant.work->size()});
    free_host(host);
  }
  line_up(grant.partition);
}

void dispatcher::on(interrupt_partition order, turn& t) {
  for (auto& [host, call] : calls_) {
    if (call.partition == order.partition) interrupt(host, call, t);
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
  if (lease.held) return;
  for (auto& [host, call] : calls_) interrupt(host, call, t);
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

void dispatcher::on(host_news news, turn& t) {
  std::visit([&](auto message) { on(std::move(message), t); }, std::move(news));
}

void dispatcher::on(host_ready ready, turn& t) {
  hosts_[ready.host] = ready.serves;
  t.watch(ready.host.id);
  free_host(ready.host);
}

void dispatcher::on(call_ended ended, turn& t) {
  const auto entry = calls_.extract(ended.host);
  if (!entry) return;
  running_call& call = entry.mapped();
  close(call, t);
  if (call.skips_last) ended.result = {verdict::not_run};  // Even if its host blames it for a missed deadline.
  if (const std::size_t claimed = call.claimed.value_or(0); claimed > 0) {
    sizer_.observe(claimed, ended.took);
    // A record that waits again, while others get through, has a problem of its own.
    if (gate_.probing() || !call.work->has_waited(claimed - 1)) {
      gate_.end_call(call.began, ended.result.what, t.now, t.chance());
    }
    handoff_report last{call.work, claimed - 1, {}, 0, 0};
    last.results.push_back(std::make_unique<attempt>(std::move(ended.result)));
    t.send(call.partition, std::move(last));
  }
  report_if_left(call.partition, t);
  if (ended.takes_more) free_host(ended.host);
}

void dispatcher::on_exit(const actor_exited& gone, turn& t) {
  if (partitions_.contains({gone.who})) return drop_partition({gone.who}, t);
  const auto dead = hosts_.extract({gone.who});
  if (!dead) return;
  on(call_ended{dead.key(), {verdict::not_run}, handoff_patience, false}, t);
  const auto owner = partitions_.find(dead.mapped());
  std::erase(owner == partitions_.end() ? idle_ : owner->second.idle, dead.key());
}

void dispatcher::advance(turn& t) {
  for (; !closings_.empty(); closings_.pop_front()) {
    const auto [due, host] = closings_.front();
    const auto found = calls_.find(host);
    if (found == calls_.end() || found->second.close_at != due) continue;
    if (due > t.now) break;
    close(found->second, t);
    sizer_.observe(found->second.claimed.value_or(0), handoff_patience);
  }

  while (!line_.empty() && gate_.admits(t.now) && (per_partition() || !idle_.empty())) {
    const partition_address partition = line_.front();
    line_.pop_front();
    source& next = partitions_.at(partition);
    next.in_line = false;
    std::vector<host_address>& idle = per_partition() ? next.idle : idle_;
    if (idle.empty()) continue;  // It lines up again when its own handler is free.
    next.asked_for = idle.back();
    idle.pop_back();
    t.send(partition, work_wanted{sizer_.size(), gate_.probing()});
  }
}

void dispatcher::add_handler(partition_address partition, turn& t) {
  t.send(route_.pool,
         add_child{partition.id, host::for_route(plan_, route_, partition, partitions_.at(partition).name)});
}

void dispatcher::free_host(host_address host) {
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return;
  if (!per_partition()) return idle_.push_back(host);
  if (const auto owner = partitions_.find(found->second); owner != partitions_.end()) {
    owner->second.idle.push_back(host);
    line_up(owner->first);
  }
}

void dispatcher::line_up(partition_address partition) {
  source& state = partitions_.at(partition);
  if (!state.has_work || state.in_line || state.asked_for) return;
  state.in_line = true;
  line_.push_back(partition);
}

void dispatcher::interrupt(host_address host, running_call& call, turn& t) {
  close(call, t);
  t.send(host, interrupt_call{});
}

// Reports all records but the last one claimed, whose end only the host can tell.
void dispatcher::close(running_call& call, turn& t) {
  if (call.claimed) return;
  const std::size_t claimed = call.claimed.emplace(call.work->close());
  call.skips_last = claimed > 0 && call.work->skips(claimed - 1);
  const std::size_t running = std::min<std::size_t>(claimed, 1);
  if (running == call.work->size()) return;
  t.send(call.partition, handoff_report{call.work, 0, call.work->take_results(claimed - running), running,
                                        call.work->size() - claimed});
}

void dispatcher::drop_partition(partition_address partition, turn& t) {
  on(interrupt_partition{partition}, t);
  const source gone = std::move(partitions_.extract(partition).mapped());
  std::erase(line_, partition);
  if (gone.asked_for) free_host(*gone.asked_for);
  if (per_partition()) t.send(route_.pool, remove_child{partition.id, t.now + plan_->tuning.drain_timeout});
  report_if_left(partition, t);
}

void dispatcher::report_if_left(partition_address partition, turn& t) const {
  const auto serves_it = [&](const auto& entry) { return entry.second.partition == partition; };
  if (partitions_.contains(partition) || std::ranges::any_of(calls_, serves_it)) return;
  t.send(cast::warden, partition_left{partition});
}

}  // namespace troupe::core
