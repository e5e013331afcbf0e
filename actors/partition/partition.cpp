#include "actors/partition/partition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/coordinator/messages.hpp"
#include "core/handoff/handoff.hpp"

namespace troupe::core {
namespace {

// How many of a route's records can be running at once.
int width_of(const route_plan& route) {
  if (route.kind() == detail::call_kind::single) return route.concurrency;
  return route.kind() == detail::call_kind::async ? route.options().in_flight : route.batch.records;
}

evidence evidence_in(const partition_start& given) {
  if (!given.carried.marks) return given.committed ? given.committed->marks : evidence{};
  evidence carried = *given.carried.marks;
  std::erase_if(carried.kills,
                [&](const auto& entry) { return given.committed && given.committed->covers(entry.first); });
  return carried;
}

}  // namespace

partition::partition(const plan_ptr& plan, const topic_partition& source, partition_start given)
    : own_{plan, source, given},
      effects_{own_, given},
      quarantine_{evidence_in(given), plan->tuning, width_of(own_.route), own_.records},
      copies_{own_, effects_, errors_, given.carried.unwritable.size()},
      rewind_{own_, given.carried},
      drain_{own_.route.dispatcher, plan->tuning.interrupt_grace(),
             own_.route.options().scope == scope::per_partition && !given.shares_with},
      catch_up_{own_, credit_, effects_.pending() == nullptr || own_.route.has_inbox() || plan->tuning.recount},
      waits_{own_, given.committed} {
  if (given.shares_with) borrowed_lock_.emplace(given.shares_with);
  if (own_.route.timer_keeper && !own_.tier) timers_.emplace(own_, *effects_.pending());
  if (own_.route.runs_in_batches()) {
    batcher_.emplace(own_.route.has_inbox() ? batch_policy{.bytes = SIZE_MAX, .linger = {}} : own_.route.batch);
  }
}

time_point partition::next_wake() const {
  const pending_effects* pending = rewind_.is_under_way() ? nullptr : effects_.pending();
  return std::min({own_.records.next_due(), drain_.next_wake(), status_.next_wake(), quarantine_.next_wake(),
                   effects_.next_wake(), delayed_.next_wake(), rewind_.next_wake(),
                   batcher_ ? batcher_->next_wake() : never, timers_ ? timers_->next_wake() : never,
                   pending != nullptr ? pending->next_wake() : never});
}

void partition::on_start(turn& t) {
  t.send(own_.route.dispatcher,
         partition_opened{{t.self}, own_.source, borrowed_lock_ ? borrowed_lock_->owner() : partition_address{}});
  quarantine_.start(*own_.source, own_.route.index, t);
  rewind_.start(t);
  waits_.start(t);
}

void partition::on_message(const message& mail, turn& t) {
  open<partition_message>(
      mail, overloaded{[&](records_fetched fetched) {
                         credit_.on(fetched);
                         own_.tier ? delayed_.enter(std::move(fetched)) : receive(fetched);
                       },
                       [&](const records_refetched& found) { receive(found, t); },
                       [&](retention_read news) { status_.retention().on(news); },
                       [&](wake_order order) { wake(order.offset, t); },
                       [&](route_held news) { waits_.on(news); },
                       [&](limit_lowered news) { credit_.on(news); },
                       [&](work_wanted request) { hand_off(request, t); },
                       [&](handoff_report report) { take_results(std::move(report), t); },
                       [&](const outputs_written& written) { effects_.on(written, t); },
                       [&](const output_delayed& delayed) { note_delay(delayed, t); },
                       [&](const output_refused& refused) { copies_.on(refused, t); },
                       [&](const item_refused& refused) {
                         copies_.write_dead_letter_within_cap(
                             {refused.which.record, refused.why, refused.attempts, refused.which}, t);
                       },
                       [&](dead_letter_ruled ruled) { copies_.on(ruled, t); },
                       [&](progress_wanted /*unused*/) { report_progress(t); },
                       [&](progress_committed news) { quarantine_.committed(news.revision); },
                       [&](const transaction_ended& ended) {
                         effects_.pending()->on(ended, t);
                         rewind_.on(ended, t);
                       },
                       [&](const state_written& written) { effects_.pending()->on(written, t); },
                       [&](drain_order order) { drain_.on(order); },
                       [&](handler_retired news) { drain_.on(news, t.now); },
                       [&](offset_was_reset reset) { status_.on(reset); },
                       [&](discard_order order) { failures_.discard(status_.shown_at(order.offset), order.offset, t); },
                       [&](suspects_blamed /*unused*/) { own_.records.blame_all(); },
                       [&](isolation_order order) { quarantine_.obey(order); },
                       [&](route_doubts news) { quarantine_.hear(news); },
                       [&](sources_passed news) { timers_->on(std::move(news)); },
                       [&](timers_read news) { timers_->on(news); },
                       [&](lock_wanted request) { lock_.on(request, t); },
                       [&](lock_granted grant) { borrowed_lock_->on(grant, t); },
                       [&](lock_returned news) { lock_.on(news, t); }});
}

// Only the changelog or the store can tell whether that partition's last step has committed.
void partition::on_exit(const actor_exited& gone, turn& /*t*/) {
  if (lock_.forget({gone.who}) && own_.environment->state && !drain_.has_begun()) {
    effects_.pending()->invalidate("a retry partition that shares its state has gone back");
  }
}

// Closing a store may block.
void partition::on_end(turn& t) {
  publish(t);
  t.send(ports::monitor, partition_published{{t.self}, std::nullopt});
  if (!own_.environment->state) return;
  t.send(ports::threads, job{[state = own_.environment->state] {
           state->close();
           return attempt{};
         }});
}

void partition::receive(const records_fetched& fetched) {
  if (fetched.records && borrowed_lock_) {
    for (const record_data& each : fetched.records->records) failures_.check_copy(each);
  }
  if (fetched.records) {
    own_.records.receive(fetched.records);
    status_.retention().observe(*fetched.records);
  }
  own_.records.reach(fetched.next, fetched.leader_epoch);
  if (fetched.at_end) quarantine_.caught_up();
}

void partition::receive(const records_refetched& found, turn& t) {
  if (found.records) status_.retention().observe(*found.records);
  if (const std::int64_t deleted = catch_up_.on(found, t); deleted > 0) status_.on(offset_was_reset{deleted});
}

void partition::hand_off(work_wanted request, turn& t) {
  own_.records.wake(t.now);
  request.most = credit_.affordable(request, {effects_.bytes(), own_.running});
  // What a hand-off has beyond its allowance would only come back unrun.
  if (!batcher_) request.most = std::min(request.most, credit_.records_in_allowance());
  if (borrowed_lock_ && has_work(t.now)) borrowed_lock_->ask(t);
  const bool holds_lock = borrowed_lock_ ? borrowed_lock_->lets_start(t.now) : lock_.lets_start(t.now);
  std::vector<slot> taken;
  if (request.most > 0 && has_work(t.now) && holds_lock) taken = quarantine_.take(request, t);
  if (batcher_) batcher_->trim(taken, own_.records);

  std::shared_ptr<handoff> work;
  if (!taken.empty()) {
    if (borrowed_lock_) borrowed_lock_->note_start(t.now);
    own_.running += taken.size();
    work = handoff::make({own_.environment, own_.records, std::move(taken), credit_.handoff_allowance()});
  }
  offered_ = can_offer(t.now);
  report_overdraft(t);
  t.send(own_.route.dispatcher, work_granted{{t.self}, std::move(work), offered_});
}

void partition::take_results(handoff_report report, turn& t) {
  mailbox& records = own_.records;
  own_.running -= report.ended.size() + report.unrun.size();
  if (batcher_) batcher::review(report.ended, records);
  const std::int64_t bytes_before = effects_.bytes();
  std::int64_t successes = 0;
  for (std::size_t index = 0; record_result & each : report.ended) {
    if (const std::size_t soon = index++ + mailbox::look_ahead; soon < report.ended.size()) {
      records.warm_up(report.ended[soon].which);
    }
    if (each.result && each.result->what != verdict::done) {
      failures_.handle(each, t);
      continue;
    }
    ++successes;
    if (each.result) effects_.add(each.which, std::move(each.result->made));
    effects_.add(each.which, std::move(each.made));
    records.handled(each.which);
  }
  credit_.observe(successes, effects_.bytes() - bytes_before);
  for (const slot each : report.unrun) records.put_back(each);
}

void partition::wake(std::int64_t offset, turn& t) {
  if (catch_up_.excuse(offset)) return;
  const bool was_held = waits_.end_hold(t);
  rewind_.forget_due(offset);
  if (own_.records.wake_early(offset) || was_held) return;
  const std::string text = to_string(*own_.source, offset) + ": is not woken, since it does not wait for a retry";
  t.send(ports::monitor, log_line{log_level::warning, text});
}

void partition::note_delay(const output_delayed& delayed, turn& t) {
  if (delayed.which.record != slot::none) {
    return errors_.report(delayed.which.record, {log_level::error, delayed.why, "output"}, t);
  }
  rewind_.note_delay(fmt::format("{}: {}", to_string(*own_.source), delayed.why));
  t.send(ports::monitor, log_line{log_level::error, rewind_.problem(), "saved outputs", lines_of_one_kind});
}

void partition::report_progress(turn& t) {
  pending_effects* pending = effects_.pending();
  progress_report report{{t.self}, pending != nullptr ? std::nullopt : own_.records.offsets().snapshot()};
  if (pending != nullptr && !rewind_.is_under_way()) pending->report(own_.records.offsets(), report);
  report.needs_own_transaction = rewind_.is_suspected();
  if (report.state) waits_.add_to(*report.state, t);
  if (report.state) report.revision_to_confirm = quarantine_.add_evidence(*report.state, drain_.has_ended(), t);
  t.send(registered::committer, std::move(report));
  status_.publish_by(t.now);
}

void partition::advance(turn& t) {
  while (const std::optional<records_fetched> due = delayed_.release(t)) receive(*due);
  own_.records.wake(t.now);
  failures_.advance(t);
  advance_parking(t);
  own_.records.compact(credit_.share());
  credit_.update_effect_room(own_.records.records().held());
  if (pending_effects* pending = effects_.pending()) advance_pending(*pending, t);
  advance_quarantine(t);
  effects_.send(t);  // Before the lock is passed on, or the next holder's could overtake them.
  advance_lock(t);
  report_overdraft(t);
  if (can_offer(t.now) && !std::exchange(offered_, true)) t.send(own_.route.dispatcher, work_offered{{t.self}});
  if (quarantine_.asks_for_commit()) t.send(registered::committer, commit_wanted{});
  effects_.hurry_sinks(urgency(t.now), t);
  credit_.report_load(held(), own_.records.has_backlog(), t);
  if (drain_.has_begun()) advance_drain(t);
  if (t.now < status_.next_wake()) return;
  publish(t);
  copies_.ask_again(t);
}

void partition::advance_parking(turn& t) {
  if (catch_up_.lets_calls_start()) parker_.advance(t);
  catch_up_.advance(drain_.has_begun(), t);
  if (!catch_up_.must_repeat() || drain_.has_begun()) return;
  rewind_.repeat_parked();
  drain_.on(drain_order{t.now + own_.plan.tuning.drain_timeout});
}

void partition::advance_pending(pending_effects& pending, turn& t) {
  if (rewind_.advance(pending, t.now >= status_.next_wake(), t)) {
    // Its calls must end before the same records start again.
    drain_.on(drain_order{t.now + own_.plan.tuning.drain_timeout});
    t.send(own_.route.dispatcher, interrupt_partition{{t.self}});
  }
  const bool waits = rewind_.is_under_way() || rewind_.backs_off(t.now);
  if (timers_) {
    const bool may_write = !waits && !drain_.has_begun() && lock_.lets_start(t.now);
    timers_->advance(may_write ? std::optional{credit_.effect_room() / 2} : std::nullopt, t);
  }
  if (waits) return;  // A store's outputs would be refused again too.
  const bool hurry =
      drain_.has_begun() || pending.waiting_bytes() >= credit_.effect_room() / 2 || must_pass_lock(t.now);
  pending.advance(own_.records.offsets(), hurry, t);
}

// A sink's write is the user's code too, and can kill the process. But a sink that is down must not stop everything.
void partition::advance_quarantine(turn& t) {
  if (effects_.gives_up_on_items(own_.running == 0 && quarantine_.wants_quiet(), t.now))
    quarantine_.items_are_overdue();
  // A record that the inbox has skipped does not show that the handler can get through.
  const std::uint64_t others = copies_.dead_letters() + copies_.retry_copies() + effects_.duplicates();
  const auto successes = static_cast<std::int64_t>(own_.records.finished_count() - others);
  quarantine_.advance(own_.running == 0 && !effects_.has_unwritten_items(), drain_.has_begun(), successes, t);
}

// One that rewinds keeps the lock until its exit, which tells the other to load the state again.
void partition::advance_lock(turn& t) {
  if (rewind_.is_under_way() || (!borrowed_lock_ && (!lock_.is_wanted() || drain_.has_begun()))) return;
  const pending_effects* pending = effects_.pending();
  const lock_activity now{has_work(t.now), own_.running > 0, pending != nullptr && pending->has_unstored_writes()};
  borrowed_lock_ ? borrowed_lock_->advance(now, t) : lock_.advance(now, t);
}

void partition::advance_drain(turn& t) {
  const pending_effects* pending = effects_.pending();
  const bool is_quiet = own_.running == 0 && !lock_.is_lent() && effects_.is_idle() &&
                        (pending == nullptr || rewind_.is_under_way() || pending->settled());
  const std::optional<drain::result> result = drain_.advance({is_quiet, held().records > 0}, t);
  if (result == drain::result::work_is_left) {
    const std::string text =
        fmt::format("{}: the drain time ended before its calls and outputs did, so the next owner repeats them",
                    to_string(*own_.source, own_.records.offsets().next().value_or(0)));
    t.send(ports::monitor, log_line{log_level::warning, text, "drain", lines_of_one_kind});
  }
  if (result)
    t.send(registered::coordinator, partition_drained{{t.self}, rewind_.carry_over(quarantine_.for_rewind())});
}

void partition::report_overdraft(turn& t) {
  const int batch = own_.route.kind() == detail::call_kind::batch ? own_.route.batch.records : 1;
  credit_.report_overdraft({effects_.bytes(), own_.running}, batch, own_.route.dispatcher, t);
}

void partition::publish(turn& t) {
  const wait_cause cause_if_ready = has_work(t.now) && !can_offer(t.now) ? wait_cause::replay
                                    : batcher_ && !batcher_->due()       ? wait_cause::batch
                                                                         : wait_cause::handler;
  status_.publish({held(), cause_if_ready, parker_.unparkable()}, timers_ ? timers_->report(t) : overdue_timers{}, t);
}

bool partition::has_work(time_point now) {
  if (batcher_) batcher_->observe(own_.records, !held().below(credit_.limit()) || quarantine_.runs_in_windows(), now);
  return !drain_.has_begun() && !rewind_.backs_off(now) && !credit_.is_overdrawn(effects_.bytes()) &&
         catch_up_.lets_calls_start() && quarantine_.has_work() && (!batcher_ || batcher_->due());
}

bool partition::can_offer(time_point now) {
  return has_work(now) && (borrowed_lock_ ? borrowed_lock_->wants_handler(now) : lock_.lets_start(now));
}

bool partition::must_pass_lock(time_point now) {
  return borrowed_lock_ ? !borrowed_lock_->lets_start(now) || !has_work(now) : !lock_.lets_start(now);
}

effect_router::urgency partition::urgency(time_point now) {
  if (drain_.has_begun() || quarantine_.wants_quiet() || must_pass_lock(now))
    return effect_router::urgency::someone_waits;
  // A batch cannot fill up with items that this partition has no credit to make.
  const bool starves = own_.running == 0 && !own_.records.may_have_work() && !held().below(credit_.limit());
  return starves || credit_.is_overdrawn(effects_.bytes()) ? effect_router::urgency::out_of_credit
                                                           : effect_router::urgency::none;
}

std::unique_ptr<actor> make_partition(const plan_ptr& plan, const topic_partition& source, partition_start given) {
  return std::make_unique<partition>(plan, source, std::move(given));
}

}  // namespace troupe::core
