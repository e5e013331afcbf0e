#include "actors/quarantine/warden.hpp"

namespace troupe::core {

void warden::on_letter(const letter& mail, turn& t) {
  open<warden_message>(mail, [&](auto message) { on(message, t); });
}

void warden::on(partition_arrived arrival, turn& t) {
  partitions_[arrival.partition] = {arrival.route, arrival.inherited};
  const doubts total = doubts_of(arrival.route);
  if (arrival.inherited != doubts{}) {
    tell_route(arrival.route, {total}, t);
  } else if (total != doubts{}) {
    t.send(arrival.partition, route_doubts{total});
  }
  if (!hushed_) t.send(arrival.partition, warden_order::carry_on);
}

void warden::on(partition_left news, turn& t) {
  const auto gone = partitions_.extract(news.partition);
  if (gone && gone.mapped().own != doubts{}) tell_route(gone.mapped().route, {doubts_of(gone.mapped().route)}, t);
  unquiet_.erase(news.partition);
  std::erase(line_, news.partition);
  if (holder_ == news.partition) holder_ = {};
}

void warden::on(fell_quiet news, turn& /*t*/) { unquiet_.erase(news.partition); }

void warden::on(solitude_wanted request, turn& /*t*/) { line_.push_back(request.partition); }

void warden::on(solitude_ended /*unused*/, turn& /*t*/) { holder_ = {}; }

void warden::on(record_succeeded news, turn& t) {
  const auto found = partitions_.find(news.partition);
  if (found == partitions_.end() || doubts_of(found->second.route) == doubts{}) return;
  const std::size_t route = found->second.route;
  for (auto& [address, each] : partitions_) {
    if (each.route == route) each.own = {};
  }
  tell_route(route, {.total = {}, .after_success = true}, t);
}

doubts warden::doubts_of(std::size_t route) const {
  doubts total;
  for (const auto& [address, each] : partitions_) {
    if (each.route == route) total = {total.accused + each.own.accused, total.verdicts + each.own.verdicts};
  }
  return total;
}

void warden::tell_route(std::size_t route, route_doubts news, turn& t) const {
  for (const auto& [address, each] : partitions_) {
    if (each.route == route) t.send(address, news);
  }
}

void warden::advance(turn& t) {
  if (holder_ || !unquiet_.empty()) return;
  if (hushed_ && !line_.empty()) {
    holder_ = line_.front();
    line_.pop_front();
    t.send(holder_, warden_order::run_alone);
  } else if (hushed_ || !line_.empty()) {
    hushed_ = !hushed_;
    for (const auto& [address, each] : partitions_) {
      if (hushed_) unquiet_.insert(address);
      t.send(address, hushed_ ? warden_order::hush : warden_order::carry_on);
    }
  }
}

}  // namespace troupe::core
