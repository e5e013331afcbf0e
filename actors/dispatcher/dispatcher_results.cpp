// What a dispatcher makes of the results of calls, before their partitions get them: who is to blame for a failure.
#include "actors/dispatcher/dispatcher.hpp"
#include "core/attempt/retry_decision.hpp"

namespace troupe::core {
namespace {

// A hold grows with each answer that asks for it. The partitions are told so much ahead, and not of shorter ones.
constexpr std::chrono::seconds hold_step{1};

blame::record_id suspect_id(partition_address partition, slot which) {
  return {partition.id, static_cast<std::uint64_t>(which)};
}

}  // namespace

void dispatcher::weigh(const async_attempts::origin& from, record_result& record, turn& t) {
  if (record.result && record.result->what != verdict::done) return weigh_failure(from, record, t);
  gate_.circuit().hear_success(from.began);
  lender_.hear(record);
  if (record.result && record.result->made.duplicate) return blame_.forget(suspect_id(from.partition, record.which));
  blame_.hear_success(from.knew);
}

// Turns a failure that the record must not pay for into a wait, which uses no attempt.
void dispatcher::weigh_failure(const async_attempts::origin& from, record_result& record, turn& t) {
  attempt& result = *record.result;
  breaker& circuit = gate_.circuit();
  const auto owner = partitions_.find(from.partition);
  const blame::record_id id = suspect_id(from.partition, record.which);
  const std::chrono::milliseconds patience = route_.options().breaker.patience;
  if (!blame::needs_proof(result, record.proof, route_.options().breaker) || owner == partitions_.end() ||
      (circuit.stayed_closed(from.began) && blame_.proves(from.knew, result.why, record.proof))) {
    if (result.what != verdict::not_run && result.what != verdict::split) blame_.forget(id);
    circuit.hear_answer(from.began, record, t);
    const time_point held = circuit.held_until();
    if (held > std::max(hold_told_, t.now + hold_step)) tell_of_hold(held + hold_step, t);
    return;
  }
  const bool in_outage = circuit.hear_unproven(from.began, record, t);
  if (result.what != verdict::retry) return;
  const int tier = plan_->tier_of(owner->second.name->topic).value_or(retry_tier{}).number;
  const bool is_last =
      decide_retry(result, record.failures + 1, route_.options(), 0, tier).what != retry_decision::kind::retry;
  if (!blame_.charges({id, result.why, is_last, in_outage, patience}, record.proof, t)) {
    result.what = verdict::unavailable;
  }
}

void dispatcher::report(const async_attempts::origin& from, handoff_report results, turn& t) {
  for (record_result& each : results.ended) weigh(from, each, t);
  if (!results.ended.empty() || !results.unrun.empty()) t.send(from.partition, std::move(results));
}

void dispatcher::receive(async_attempts::result_for_record&& completed, turn& t) {
  gate_.complete();
  meter_.time_async_attempt(t.now - completed.began);
  const attempt* result = completed.record.result.get();
  if (result != nullptr && result->actor == aftermath::escalates) {
    t.send(completed.from.handler, escalate_order{result->why});
  }
  weigh(completed.from, completed.record, t);
  completed_[completed.from.partition].ended.push_back(std::move(completed.record));
}

void dispatcher::report_completed(turn& t) {
  for (auto& [partition, results] : std::exchange(completed_, {})) {
    t.send(partition, std::move(results));
    report_if_left(partition, t);
  }
}

void dispatcher::on(route_held news, turn& t) {
  if (news.until && *news.until <= hold_told_) return;
  gate_.circuit().hold_until(news.until.value_or(time_point{}));
  tell_of_hold(news.until, t);
}

void dispatcher::tell_of_hold(std::optional<time_point> until, turn& t) {
  hold_told_ = until.value_or(time_point{});
  for (const auto& [partition, state] : partitions_) t.send(partition, route_held{until});
}

// An order that comes when nothing waits any more must not apply to other records.
void dispatcher::on(suspects_blamed order, turn& t) {
  if (blame_.suspects() == 0) return;
  blame_.forget_all();
  gate_.circuit().reset();
  for (const auto& [partition, state] : partitions_) t.send(partition, order);
}

void dispatcher::on(suspect_discarded gone, turn& /*t*/) { blame_.forget(suspect_id(gone.partition, gone.which)); }

}  // namespace troupe::core
