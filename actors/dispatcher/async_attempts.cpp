#include "actors/dispatcher/async_attempts.hpp"

#include <algorithm>
#include <utility>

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
  if (free_tickets_.empty()) {
    free_tickets_.push_back(static_cast<slot>(entries_.size()));
    entries_.emplace_back();
  }
  const slot ticket = free_tickets_.back();
  free_tickets_.pop_back();
  own->report_to(completed_, ticket);
  at(ticket) = {std::move(own), {from, record.unanswered(), now}, later(now + handoff_time_limit, deadline_)};
  on_time_.append(ticket);
  ++counts_[from.partition];
}

void async_attempts::cancel(const async_attempt& own) { remove(own.ticket()); }

// The ticket may be another attempt's by now, or one of an earlier dispatcher.
std::optional<async_attempts::result_for_record> async_attempts::complete(attempt_completed&& news) {
  if (static_cast<std::size_t>(news.ticket) >= entries_.size() || at(news.ticket).own != news.which)
    return std::nullopt;
  const entry& known = at(news.ticket);
  // A call that threw is to blame, though its crash is also why its attempt was asked to stop.
  const bool has_crashed = news.call_threw && news.result->what != verdict::not_run;
  if (!has_crashed && known.overdue) return remove(news.ticket, late_result(known));
  if (!has_crashed && known.asked_to_stop && news.has_failed()) return remove(news.ticket, {verdict::not_run});
  result_for_record ended = remove(news.ticket);
  ended.record.result = std::move(news.result);
  ended.record.made = std::move(news.made);
  return ended;
}

std::optional<async_attempts::result_for_record> async_attempts::give_up_one(time_point now) {
  if (first_due(overdue_) > now) return std::nullopt;
  return remove(overdue_.oldest(), late_result(at(overdue_.oldest())));
}

void async_attempts::interrupt(const std::function<bool(const origin&)>& chosen) {
  for (slot each = on_time_.oldest(); each != slot::none; each = on_time_[each].newer) {
    if (chosen(at(each).pending.from)) ask_to_stop(at(each));
  }
}

void async_attempts::interrupt(partition_address partition, slot which) {
  for (entry& each : entries_) {
    if (each.own && each.pending.from.partition == partition && each.pending.record.which == which) ask_to_stop(each);
  }
}

void async_attempts::orphan(partition_address partition, time_point now) {
  for (slot next = on_time_.oldest(); next != slot::none;) {
    const slot each = std::exchange(next, on_time_[next].newer);
    at(each).orphaned = at(each).pending.from.partition == partition;
    if (at(each).orphaned) make_overdue(each, now);
  }
}

void async_attempts::advance(turn& t) {
  while (first_due(on_time_) <= t.now) make_overdue(on_time_.oldest(), t.now);
  if (to_stop_.empty()) return;
  t.send(ports::threads, job{[all = std::exchange(to_stop_, {})] {
                               for (const std::shared_ptr<async_attempt>& each : all) each->request_stop();
                               return attempt{};
                             },
                             {},
                             true});
}

time_point async_attempts::next_wake() const { return std::min(first_due(on_time_), first_due(overdue_)); }

time_point async_attempts::first_due(const slot_list<>& among) const {
  return among.oldest() == slot::none ? never : entries_[static_cast<std::size_t>(among.oldest())].due;
}

void async_attempts::ask_to_stop(entry& chosen) {
  if (!std::exchange(chosen.asked_to_stop, true)) to_stop_.push_back(chosen.own);
}

void async_attempts::make_overdue(slot ticket, time_point now) {
  on_time_.remove(ticket);
  overdue_.append(ticket);
  entry& late = at(ticket);
  late.overdue = true;
  late.due = now + overdue_grace;
  ask_to_stop(late);
}

attempt async_attempts::late_result(const entry& late) const {
  return late.orphaned ? attempt{verdict::not_run} : judge_overdue(deadline_);
}

async_attempts::result_for_record async_attempts::remove(slot ticket) {
  entry& gone = at(ticket);
  gone.own.reset();
  (gone.overdue ? overdue_ : on_time_).remove(ticket);
  free_tickets_.push_back(ticket);
  const auto count = counts_.find(gone.pending.from.partition);
  if (--count->second == 0) counts_.erase(count);
  return std::move(gone.pending);
}

async_attempts::result_for_record async_attempts::remove(slot ticket, attempt result) {
  result_for_record ended = remove(ticket);
  ended.record.result = std::make_unique<attempt>(std::move(result));
  return ended;
}

}  // namespace troupe::core
