#include "actors/partition/partition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/handoff/handoff.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

constexpr std::int64_t largest_output_allowance = 1 << 20;

// How many of a route's records can be running at once.
int width_of(const route_plan& route) {
  const route_options& options = route.options();
  if (route.kind() == detail::call_kind::single) return route.concurrency;
  return route.kind() == detail::call_kind::async ? options.in_flight : route.batch.records;
}

// Several records of a lane can run in one call only if each can see the state that the one before left.
bool takes_heads_only(const route_plan& route) {
  return route.kind() == detail::call_kind::async || (route.kind() == detail::call_kind::batch && route.has_state());
}

evidence evidence_in(const partition_start& given) {
  return given.carried.marks.value_or(given.committed ? given.committed->marks : evidence{});
}

}  // namespace

partition::partition(plan_ptr plan, const route_plan& route, const topic_partition& source, partition_start given)
    : plan_{std::move(plan)},
      route_{route},
      source_{std::make_shared<const topic_partition>(source)},
      tier_{plan_->tier_of(source.topic)},
      state_id_{given.loaded.state_id},
      environment_{std::make_shared<const call_environment>(
          call_environment{plan_, route, tier_ ? std::nullopt : std::optional{given.log.value_or(log_id{}).topic},
                           given.loaded.values})},
      pending_{pending_effects::make(environment_, source, given)},
      carried_{given.carried},
      mailbox_{given.loaded.resume ? given.loaded.resume : given.committed, takes_heads_only(route)},
      quarantine_{evidence_in(given), plan_->tuning, width_of(route), mailbox_} {
  if (given.shares_with) borrowed_lock_.emplace(given.shares_with);
  if (route.runs_in_batches()) {
    batcher_.emplace(route.has_inbox() ? batch_policy{.bytes = SIZE_MAX, .linger = {}} : route.batch);
  }
  if (pending_ || route.has_inbox()) mailbox_.on_finish([this](slot which) { on_finished(which); });
  if (pending_) mailbox_.keep_exact();
  mailbox_.recall(carried_.attempts);
  for (const auto& [offset, past] : carried_.attempts) {
    if (past.refusal) mailbox_.bar(offset);
  }
  dead_letters_ = std::exchange(carried_.unwritable, {}).size();
}

time_point partition::next_wake() const {
  return std::min({mailbox_.next_due(), drain_deadline_, next_publication_, quarantine_.next_wake(), items_deadline_,
                   delayed_.next_wake(), batcher_ ? batcher_->next_wake() : never,
                   pending_ && !rewinding_ ? pending_->next_wake() : never,
                   not_before_ == time_point{} ? never : not_before_});
}

void partition::on_start(turn& t) {
  t.send(route_.dispatcher,
         partition_opened{{t.self}, source_, borrowed_lock_ ? borrowed_lock_->owner() : partition_address{}});
  quarantine_.start(*source_, route_.index, t);
  begin_after_setback(t);
}

void partition::on_message(const message& mail, turn& t) {
  open<partition_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void partition::on(records_fetched fetched, turn& /*t*/) {
  share_ = fetched.share;
  if (fetched.records) charged_ += fetched.records->cost;
  tier_ ? delayed_.enter(std::move(fetched)) : receive(fetched);
}

void partition::on(offset_was_reset reset, turn& /*t*/) {
  ++offset_resets_;
  offsets_skipped_ += static_cast<std::uint64_t>(reset.skipped);
}

void partition::on(work_wanted request, turn& t) {
  std::shared_ptr<handoff> work;
  std::vector<slot> taken;
  const std::int64_t allowance = std::clamp<std::int64_t>(share_.bytes / 2, 1, largest_output_allowance);
  request.most = effects_.affordable(request, position());
  // What a hand-off has beyond its allowance would only come back unrun.
  if (effects_.cost() > 0 && !batcher_) {
    request.most = std::min(request.most, static_cast<std::size_t>(allowance / effects_.cost() + 1));
  }
  if (borrowed_lock_ && has_work(t.now)) borrowed_lock_->ask(t);
  if (request.most > 0 && has_work(t.now) && holds_lock(t.now)) taken = quarantine_.take(request, t);
  if (batcher_) batcher_->trim(taken, mailbox_);
  if (!taken.empty()) {
    if (borrowed_lock_) borrowed_lock_->note_start(t.now);
    running_ += taken.size();
    work = handoff::make({environment_, mailbox_, std::move(taken), allowance});
  }
  offered_ = can_offer(t.now);
  report_overdraft(t);
  t.send(route_.dispatcher, work_granted{{t.self}, std::move(work), offered_});
}

void partition::on(handoff_report report, turn& t) {
  running_ -= report.ended.size() + report.unrun.size();
  if (batcher_) batcher::review(report.ended, mailbox_);
  const std::int64_t bytes_before = effect_bytes();
  std::int64_t successes = 0;
  for (std::size_t index = 0; record_result & each : report.ended) {
    if (const std::size_t soon = index++ + mailbox::look_ahead; soon < report.ended.size()) {
      mailbox_.warm_up(report.ended[soon].which);
    }
    successes += !each.result || each.result->what == verdict::done ? 1 : 0;
    each.result ? settle(each, t) : mailbox_.handled(each.which);
  }
  effects_.observe(successes, effect_bytes() - bytes_before);
  for (const slot each : report.unrun) mailbox_.put_back(each);
}

void partition::on(const outputs_written& written, turn& t) {
  for (std::size_t index = 0; const receipt& each : written.receipts) {
    if (const std::size_t soon = index++ + mailbox::look_ahead; soon < written.receipts.size() && !pending_) {
      mailbox_.warm_up(written.receipts[soon].record);
    }
    each.record == slot::none ? pending_->acknowledge(t) : acknowledge(each);
  }
}

void partition::on(const output_delayed& delayed, turn& t) {
  if (delayed.which.record == slot::none) {
    carried_.why = fmt::format("{}: {}", to_string(*source_), delayed.why);
    return t.send(ports::monitor, log_line{log_level::error, carried_.why, "saved outputs", lines_of_one_kind});
  }
  report_trouble(delayed.which.record, {log_level::error, delayed.why, "output"}, t);
}

void partition::on(const item_refused& refused, turn& t) {
  condemn({refused.which.record, refused.why, refused.attempts, refused.which}, t);
}

void partition::on(progress_wanted /*unused*/, turn& t) {
  progress_report report{{t.self}, pending_ ? std::nullopt : mailbox_.offsets().snapshot()};
  if (pending_ && !rewinding_) pending_->report(mailbox_.offsets(), report);
  report.alone = carried_.suspected;
  if (report.state) report.awaited = quarantine_.add_evidence(*report.state, phase_ == phase::drained, t);
  t.send(registered::committer, std::move(report));
  next_publication_ = t.now;
}

void partition::on(progress_committed news, turn& /*t*/) { quarantine_.committed(news.revision); }

void partition::on(isolation_order order, turn& /*t*/) { quarantine_.obey(order); }

void partition::on(route_doubts news, turn& /*t*/) { quarantine_.hear(news); }

void partition::on(drain_order order, turn& /*t*/) {
  if (phase_ == phase::running) phase_ = phase::draining;
  if (phase_ != phase::drained) drain_deadline_ = std::min(drain_deadline_, order.deadline);
}

void partition::on(handler_retired /*unused*/, turn& t) {
  if (phase_ == phase::retiring) drain_deadline_ = t.now;
}

void partition::receive(const records_fetched& fetched) {
  if (fetched.records && borrowed_lock_) {
    for (const record_data& each : fetched.records->records) {
      if (refusal_of(each)) mailbox_.bar(each.offset);
    }
  }
  if (fetched.records) mailbox_.receive(fetched.records);
  mailbox_.reach(fetched.next, fetched.leader_epoch);
  if (fetched.at_end) quarantine_.caught_up();
}

void partition::settle(record_result& record, turn& t) {
  const slot which = record.which;
  const verdict what = record.result->what;
  if (what == verdict::split && record.result->after) {
    if (route_.has_inbox())
      report_trouble(which, {log_level::info, "waiting: " + record.result->why.describe(), "inbox"}, t);
    return mailbox_.put_back(which, later(t.now, *record.result->after));
  }
  if (what == verdict::not_run || what == verdict::split) return mailbox_.put_back(which);
  if (what != verdict::done) return fail(record, t);
  release(which, std::move(record.result->made));
  mailbox_.handled(which);
}

receipt partition::expect_output(slot which, std::int64_t cost, std::uint32_t item_round) {
  mailbox_.expect_output(which);
  unwritten_items_ += item_round == item_round_ ? 1 : 0;
  output_bytes_ += cost;
  const record_data& origin = mailbox_.records()[which];
  return {which, origin.offset, origin.lane, cost, item_round};
}

void partition::acknowledge(const receipt& written) {
  output_bytes_ -= written.cost;
  unwritten_items_ -= written.item_round == item_round_ ? 1 : 0;
  mailbox_.acknowledge(written.record);
}

void partition::advance(turn& t) {
  while (const std::optional<records_fetched> due = delayed_.release(t)) receive(*due);
  mailbox_.wake(t.now);
  for (std::vector<slot> due; !(due = mailbox_.take_barred()).empty();) {
    for (const slot each : due) give_up_barred(each, t);
  }
  std::erase_if(discarding_, [&](const auto& entry) { return ends_discard(entry.first, entry.second, t); });
  mailbox_.compact(share_);
  if (pending_) advance_pending(t);
  const auto copies = static_cast<std::int64_t>(dead_letters_ + retry_copies_);
  const std::int64_t successes = static_cast<std::int64_t>(mailbox_.finished_count()) - copies;
  quarantine_.advance(is_quiet(t.now), phase_ != phase::running, successes, t);
  advance_lock(t);
  report_overdraft(t);
  if (can_offer(t.now) && !offered_) {
    offered_ = true;
    t.send(route_.dispatcher, work_offered{{t.self}});
  }
  if (quarantine_.asks_for_commit()) t.send(registered::committer, commit_wanted{});
  release_outputs(t);
  return_credit(t);
  advance_drain(t);
  if (t.now < next_publication_) return;
  publish(t);
  for (condemned& each : std::exchange(withheld_, {})) condemn(std::move(each), t);
}

bool partition::can_offer(time_point now) {
  return has_work(now) && (borrowed_lock_ ? borrowed_lock_->wants_handler(now) : lock_.lets_start(now));
}

bool partition::has_work(time_point now) {
  if (batcher_) batcher_->observe(mailbox_, !held().below(share_) || quarantine_.runs_in_windows(), now);
  return phase_ == phase::running && now >= not_before_ && !overdrawn() && quarantine_.has_work() &&
         (!batcher_ || batcher_->due());
}

// A sink's write is the user's code too, and can kill the process. But a sink that is down must not stop everything.
bool partition::is_quiet(time_point now) {
  if (now >= items_deadline_ && unwritten_items_ > 0) {
    ++item_round_;
    unwritten_items_ = 0;
    quarantine_.items_are_overdue();
  }
  const bool only_for_sinks = unwritten_items_ > 0 && running_ == 0 && quarantine_.wants_quiet();
  items_deadline_ = only_for_sinks ? std::min(items_deadline_, now + time_for_stragglers) : never;
  return running_ == 0 && unwritten_items_ == 0;
}

void partition::release_outputs(turn& t) {
  if (!unsent_outputs_.empty()) {
    t.send(registered::kafka_sink, outputs_emitted{{t.self}, source_, std::exchange(unsent_outputs_, {})});
  }
  if (!delivered_outboxes_.empty()) t.send(route_.keeper, outboxes_delivered{std::exchange(delivered_outboxes_, {})});
  for (auto& [queue, unsent] : std::exchange(unsent_items_, {})) {
    t.send(queue, items_sent{{t.self}, &route_, std::move(unsent.items)});
    lingering_sinks_[queue] = false;
  }
  // A batch cannot fill up with items that this partition has no credit to make.
  const bool starved = running_ == 0 && !mailbox_.may_have_work() && !held().below(share_);
  if (phase_ != phase::running || quarantine_.wants_quiet() || must_pass_lock(t.now)) {
    for (const auto& [queue, told] : std::exchange(lingering_sinks_, {})) t.send(queue, flush_items{});
  } else if (overdrawn() || starved) {
    for (auto& [queue, told] : lingering_sinks_) {
      if (!std::exchange(told, true)) t.send(queue, out_of_credit{{t.self}});
    }
  }
}

void partition::report_overdraft(turn& t) {
  const int batch = route_.kind() == detail::call_kind::batch ? route_.batch.records : 1;
  if (const std::optional<overdraft> news = effects_.take_news(position(), batch)) {
    t.send(route_.dispatcher, overdraft_changed{{t.self}, *news, effects_.cost()});
  }
}

// Each report wakes the poller, so small ones wait while there is a backlog to work on.
void partition::return_credit(turn& t) {
  const load change = held() - charged_;
  const load step = share_ / 8;
  if (change == load{} || (mailbox_.has_backlog() && change.below(step) && (load{} - change).below(step))) return;
  charged_ += change;
  t.send(ports::poller, load_changed{{t.self}, change});
}

void partition::advance_drain(turn& t) {
  if (phase_ == phase::running || phase_ == phase::drained) return;
  if (phase_ == phase::draining && t.now >= drain_deadline_) {
    phase_ = phase::interrupting;
    drain_deadline_ = t.now + plan_->tuning.interrupt_grace();
    t.send(route_.dispatcher, interrupt_partition{{t.self}});
  }
  const bool quiet =
      running_ == 0 && !lock_.is_lent() && output_bytes_ == 0 && (!pending_ || rewinding_ || pending_->settled());
  if (quiet && phase_ != phase::retiring && route_.options().scope == scope::per_partition && !borrowed_lock_) {
    phase_ = phase::retiring;
    t.send(route_.dispatcher, retire_handler{{t.self}, drain_deadline_});
  }
  if (t.now < drain_deadline_ && (!quiet || phase_ == phase::retiring)) return;
  if (!quiet || (phase_ == phase::interrupting && held().records > 0)) {
    const std::string text =
        fmt::format("{}: the drain time ended before its calls and outputs did, so the next owner repeats them",
                    to_string(*source_, mailbox_.offsets().next().value_or(0)));
    t.send(ports::monitor, log_line{log_level::warning, text, "drain", lines_of_one_kind});
  }
  phase_ = phase::drained;
  drain_deadline_ = never;
  t.send(registered::coordinator, partition_drained{{t.self}, bequest()});
}

}  // namespace troupe::core
