#include "actors/dispatcher/flight_board.hpp"

#include <algorithm>

#include "actors/handler/host.hpp"

namespace troupe::core {

void flight_board::add(std::shared_ptr<flight> own, const origin& from, const record_result& record, time_point now) {
  own->head_for(strip_);
  const flight* key = own.get();
  const time_point due = later(now + handoff_patience, deadline_);
  places_[key] = on_time_.insert(on_time_.end(), {std::move(own), {from, record.with({}), now}, due});
  ++counts_[from.partition];
}

void flight_board::cancel(const flight& own) { remove(places_.at(&own), {}); }

std::optional<flight_board::arrival> flight_board::land(flight_landed news) {
  const auto found = places_.find(news.which.get());
  if (found == places_.end()) return std::nullopt;
  const auto at = found->second;
  // A call that threw is to blame, though its crash is also why its flight was asked to stop.
  if (news.call_threw && news.result.what != verdict::not_run) return remove(at, std::move(news.result));
  if (at->overdue) return remove(at, late_result(*at));
  const bool counts = !at->asked_to_stop || news.result.what == verdict::done;
  return remove(at, counts ? std::move(news.result) : attempt{verdict::not_run});
}

std::optional<flight_board::arrival> flight_board::give_up_one(time_point now) {
  if (overdue_.empty() || overdue_.front().due > now) return std::nullopt;
  return remove(overdue_.begin(), late_result(overdue_.front()));
}

void flight_board::interrupt(const std::function<bool(const origin&)>& chosen) {
  for (entry& each : on_time_) {
    if (chosen(each.ticket.from)) ask_to_stop(each);
  }
}

void flight_board::interrupt(partition_address partition, slot which) {
  for (entry& each : on_time_) {
    if (each.ticket.from.partition == partition && each.ticket.record.which == which) ask_to_stop(each);
  }
}

void flight_board::orphan(partition_address partition, time_point now) {
  for (auto next = on_time_.begin(); next != on_time_.end();) {
    const auto each = next++;
    each->orphaned = each->ticket.from.partition == partition;
    if (each->orphaned) make_overdue(each, now);
  }
}

void flight_board::advance(turn& t) {
  while (!on_time_.empty() && on_time_.front().due <= t.now) make_overdue(on_time_.begin(), t.now);
  if (to_stop_.empty()) return;
  t.send(ports::threads, job{[all = std::exchange(to_stop_, {})] {
                               for (const std::shared_ptr<flight>& each : all) each->request_stop();
                               return attempt{};
                             },
                             {},
                             true});
}

time_point flight_board::next_wake() const {
  return std::min(on_time_.empty() ? never : on_time_.front().due, overdue_.empty() ? never : overdue_.front().due);
}

void flight_board::ask_to_stop(entry& chosen) {
  if (!std::exchange(chosen.asked_to_stop, true)) to_stop_.push_back(chosen.own);
}

void flight_board::make_overdue(place late, time_point now) {
  overdue_.splice(overdue_.end(), on_time_, late);
  late->overdue = true;
  late->due = now + overdue_grace;
  ask_to_stop(*late);
}

attempt flight_board::late_result(const entry& late) const {
  return late.orphaned ? attempt{verdict::not_run} : judge_overdue(deadline_);
}

flight_board::arrival flight_board::remove(place gone, attempt result) {
  arrival ticket = std::move(gone->ticket);
  *ticket.record.result = std::move(result);
  if (--counts_.at(ticket.from.partition) == 0) counts_.erase(ticket.from.partition);
  places_.erase(gone->own.get());
  (gone->overdue ? overdue_ : on_time_).erase(gone);
  return ticket;
}

}  // namespace troupe::core
