#include "actors/quarantine/isolation_arbiter.hpp"

namespace troupe::core {

void isolation_arbiter::on_message(const message& mail, turn& t) {
  open<arbiter_message>(mail, [&](auto message) { on(message, t); });
}

void isolation_arbiter::on(partition_arrived arrival, turn& t) {
  partitions_[arrival.partition] = {arrival.route, arrival.inherited};
  const doubts total = doubts_of(arrival.route);
  if (arrival.inherited != doubts{}) {
    tell_route(arrival.route, {total}, t);
  } else if (total != doubts{}) {
    t.send(arrival.partition, route_doubts{total});
  }
  if (!held_) t.send(arrival.partition, isolation_order::resume_calls);
}

void isolation_arbiter::on(partition_left news, turn& t) {
  const auto gone = partitions_.extract(news.partition);
  if (gone && gone.mapped().own != doubts{}) tell_route(gone.mapped().route, {doubts_of(gone.mapped().route)}, t);
  unquiet_.erase(news.partition);
  std::erase(line_, news.partition);
  if (holder_ == news.partition) holder_ = {};
}

void isolation_arbiter::on(calls_ended news, turn& /*t*/) { unquiet_.erase(news.partition); }

void isolation_arbiter::on(isolation_wanted request, turn& /*t*/) { line_.push_back(request.partition); }

void isolation_arbiter::on(isolation_ended /*unused*/, turn& /*t*/) { holder_ = {}; }

void isolation_arbiter::on(record_succeeded news, turn& t) {
  const auto found = partitions_.find(news.partition);
  if (found == partitions_.end() || doubts_of(found->second.route) == doubts{}) return;
  const std::size_t route = found->second.route;
  for (auto& [address, each] : partitions_) {
    if (each.route == route) each.own = {};
  }
  tell_route(route, {.total = {}, .after_success = true}, t);
}

doubts isolation_arbiter::doubts_of(std::size_t route) const {
  doubts total;
  for (const auto& [address, each] : partitions_) {
    if (each.route == route) total = {total.accused + each.own.accused, total.verdicts + each.own.verdicts};
  }
  return total;
}

void isolation_arbiter::tell_route(std::size_t route, route_doubts news, turn& t) const {
  for (const auto& [address, each] : partitions_) {
    if (each.route == route) t.send(address, news);
  }
}

void isolation_arbiter::advance(turn& t) {
  if (holder_ || !unquiet_.empty()) return;
  if (held_ && !line_.empty()) {
    holder_ = line_.front();
    line_.pop_front();
    t.send(holder_, isolation_order::run_alone);
  } else if (held_ || !line_.empty()) {
    held_ = !held_;
    for (const auto& [address, each] : partitions_) {
      if (held_) unquiet_.insert(address);
      t.send(address, held_ ? isolation_order::hold_calls : isolation_order::resume_calls);
    }
  }
}

std::unique_ptr<actor> make_isolation_arbiter() { return std::make_unique<isolation_arbiter>(); }

}  // namespace troupe::core
