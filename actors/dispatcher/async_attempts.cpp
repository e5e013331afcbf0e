#include "actors/dispatcher/async_attempts.hpp"

#include <algorithm>

#include "actors/dispatcher/messages.hpp"

namespace troupe::core {

async_attempts::async_attempts(plan_ptr plan, const route_plan& route)
    : deadline_{route.options().deadline},
      completed_{std::make_shared<completed_queue>(
          [plan = std::move(plan), to = route.dispatcher](std::optional<attempt_completed> failure) {
            plan->actors.send(to, failure ? dispatcher_message{std::move(*failure)} : completions_queued{});
          })} {}

void async_attempts::add(std::shared_ptr<async_attempt> own, const origin& from, const record_result& record,
                         time_point now) {
  own->report_to(completed_);
  const async_attempt* key = own.get();
  const time_point due = later(now + handoff_time_limit, deadline_);
  places_[key] = on_time_.insert(on_time_.end(), {std::move(own), {from, record.with({}), now}, due});
  ++counts_[from.partition];
}

void async_attempts::cancel(const async_attempt& own) { remove(places_.at(&own), {}); }

std::optional<async_attempts::result_for_record> async_attempts::complete(attempt_completed news) {
  const auto found = places_.find(news.which.get());
  if (found == places_.end()) return std::nullopt;
  const auto at = found->second;
  // A call that threw is to blame, though its crash is also why its attempt was asked to stop.
  if (news.call_threw && news.result.what != verdict::not_run) return remove(at, std::move(news.result));
  if (at->overdue) return remove(at, late_result(*at));
  const bool counts = !at->asked_to_stop || news.result.what == verdict::done;
  return remove(at, counts ? std::move(news.result) : attempt{verdict::not_run});
}

std::optional<async_attempts::result_for_record> async_attempts::give_up_one(time_point now) {
  if (overdue_.empty() || overdue_.front().due > now) return std::nullopt;
  return remove(overdue_.begin(), late_result(overdue_.front()));
}

void async_attempts::interrupt(const std::function<bool(const origin&)>& chosen) {
  for (entry& each : on_time_) {
    if (chosen(each.pending.from)) ask_to_stop(each);
  }
}

void async_attempts::interrupt(partition_address partition, slot which) {
  for (entry& each : on_time_) {
    if (each.pending.from.partition == partition && each.pending.record.which == which) ask_to_stop(each);
  }
}

void async_attempts::orphan(partition_address partition, time_point now) {
  for (auto next = on_time_.begin(); next != on_time_.end();) {
    const auto each = next++;
    each->orphaned = each->pending.from.partition == partition;
    if (each->orphaned) make_overdue(each, now);
  }
}

void async_attempts::advance(turn& t) {
  while (!on_time_.empty() && on_time_.front().due <= t.now) make_overdue(on_time_.begin(), t.now);
  if (to_stop_.empty()) return;
  t.send(ports::threads, job{[all = std::exchange(to_stop_, {})] {
                               for (const std::shared_ptr<async_attempt>& each : all) each->request_stop();
                               return attempt{};
                             },
                             {},
                             true});
}

time_point async_attempts::next_wake() const {
  return std::min(on_time_.empty() ? never : on_time_.front().due, overdue_.empty() ? never : overdue_.front().due);
}

void async_attempts::ask_to_stop(entry& chosen) {
  if (!std::exchange(chosen.asked_to_stop, true)) to_stop_.push_back(chosen.own);
}

void async_attempts::make_overdue(place late, time_point now) {
  overdue_.splice(overdue_.end(), on_time_, late);
  late->overdue = true;
  late->due = now + overdue_grace;
  ask_to_stop(*late);
}

attempt async_attempts::late_result(const entry& late) const {
  return late.orphaned ? attempt{verdict::not_run} : judge_overdue(deadline_);
}

async_attempts::result_for_record async_attempts::remove(place gone, attempt result) {
  result_for_record pending = std::move(gone->pending);
  *pending.record.result = std::move(result);
  if (--counts_.at(pending.from.partition) == 0) counts_.erase(pending.from.partition);
  places_.erase(gone->own.get());
  (gone->overdue ? overdue_ : on_time_).erase(gone);
  return pending;
}

}  // namespace troupe::core
