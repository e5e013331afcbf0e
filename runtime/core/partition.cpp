#include "core/partition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/dead_letter.hpp"
#include "core/handoff.hpp"
#include "core/outputs.hpp"
#include "core/ports.hpp"
#include "core/route_policy.hpp"

namespace troupe::core {
namespace {

constexpr std::int64_t largest_output_allowance = 1 << 20;
constexpr int lines_of_one_kind = 10;

}  // namespace

partition::partition(blueprint_ptr plan, const route_plan& route, const topic_partition& source,
                     const std::optional<progress>& inherited)
    : plan_{std::move(plan)},
      route_{route},
      source_{std::make_shared<const topic_partition>(source)},
      mailbox_{inherited},
      quarantine_{inherited ? inherited->marks : evidence{}, plan_->tuning, route.options().concurrency, mailbox_} {}

time_point partition::next_wake() const {
  return std::min({mailbox_.next_due(), drain_deadline_, next_publication_, quarantine_.next_wake(), items_deadline_});
}

void partition::on_start(turn& t) {
  t.send(route_.dispatcher, partition_opened{{t.self}, source_});
  quarantine_.start(*source_, t);
}

void partition::on_letter(const letter& mail, turn& t) {
  open<partition_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void partition::on(const records_fetched& fetched, turn& /*t*/) {
  share_ = fetched.share;
  if (fetched.records) {
    charged_ += fetched.records->cost;
    mailbox_.receive(fetched.records);
  }
  mailbox_.reach(fetched.next);
  if (fetched.at_end) quarantine_.caught_up();
}

void partition::on(offset_was_reset reset, turn& /*t*/) {
  ++offset_resets_;
  offsets_skipped_ += static_cast<std::uint64_t>(reset.skipped);
}

void partition::on(work_wanted request, turn& t) {
  std::shared_ptr<handoff> work;
  std::vector<slot> taken;
  if (can_offer()) taken = quarantine_.take(request, t);
  if (!taken.empty()) {
    running_ += taken.size();
    const std::int64_t allowance = std::clamp<std::int64_t>(share_.bytes / 2, 1, largest_output_allowance);
    work = std::make_shared<handoff>(plan_, route_.options(), mailbox_, std::move(taken), allowance);
  }
  offered_ = can_offer();
  t.send(route_.dispatcher, work_granted{{t.self}, std::move(work), offered_});
}

void partition::on(handoff_report report, turn& t) {
  running_ -= report.results.size() + report.unrun;
  std::size_t index = report.first;
  for (const std::unique_ptr<attempt>& result : report.results) {
    const slot which = report.work->slot_at(index++);
    if (result) {
      settle(which, std::move(*result), t);
    } else {
      mailbox_.handled(which);
    }
  }
  index += report.running;
  for (std::size_t left = report.unrun; left > 0; --left) mailbox_.put_back(report.work->slot_at(index++));
}

void partition::on(const outputs_written& written, turn& /*t*/) {
  for (const receipt& each : written.receipts) acknowledge(each);
}

void partition::on(const output_delayed& delayed, turn& t) {
  report_trouble(delayed.which.record, {log_level::error, delayed.why, "output"}, t);
}

void partition::on(const item_refused& refused, turn& t) {
  divert(refused.which.record, refused.why, refused.attempts, t);
  acknowledge(refused.which);
}

void partition::on(progress_wanted /*unused*/, turn& t) {
  progress_report report{{t.self}, mailbox_.offsets().snapshot()};
  if (report.state) report.awaited = quarantine_.testify(*report.state, phase_ == phase::drained, t);
  t.send(cast::committer, std::move(report));
  next_publication_ = t.now;
}

void partition::on(progress_committed news, turn& /*t*/) { quarantine_.committed(news.revision); }

void partition::on(warden_order order, turn& /*t*/) { quarantine_.obey(order); }

void partition::on(drain_order order, turn& /*t*/) {
  if (phase_ == phase::running) phase_ = phase::draining;
  if (phase_ != phase::drained) drain_deadline_ = std::min(drain_deadline_, order.deadline);
}

void partition::on(handler_retired /*unused*/, turn& t) {
  if (phase_ == phase::retiring) drain_deadline_ = t.now;
}

void partition::settle(slot which, attempt result, turn& t) {
  if (result.what == verdict::not_run) return mailbox_.put_back(which);
  if (result.what != verdict::done) return fail(which, result, t);

  for (output& each : result.made.outputs) {
    unsent_outputs_.push_back({expect_output(which, cost_of(each)), std::move(each), false});
  }
  for (sink_item& each : result.made.items) {
    const receipt origin = expect_output(which, static_cast<std::int64_t>(each.size), item_round_);
    unsent_items_[plan_->find_sink(each.sink)->queue].items.emplace_back(origin, std::move(each.value));
  }
  mailbox_.handled(which);
}

void partition::fail(slot which, const attempt& result, turn& t) {
  const route_options& options = route_.options();
  mailbox::history& past = mailbox_.history_of(which);
  const auto try_again = [&](std::chrono::milliseconds wait, log_level level, const std::string& what) {
    ++retries_;
    mailbox_.put_back(which, later(t.now, wait));
    report_trouble(
        which,
        {level, fmt::format("{}, next try in {}: {}", what, readable(wait), result.why.describe()), result.why.type},
        t);
  };
  if (result.what == verdict::unavailable) {
    const auto wait = result.after.value_or(backoff_after(++past.waits, options.retry.backoff, t.chance()));
    return try_again(wait, log_level::warning, "waiting");
  }

  const ruling fate = rule_on(result, ++past.failures, options, t.chance());
  switch (fate.what) {
    case ruling::kind::retry:
      return try_again(fate.wait, log_level::warning,
                       fmt::format("attempt {} of {} failed", past.failures, options.retry.attempts));
    case ruling::kind::hold:
      past.held = true;
      return try_again(fate.wait, log_level::error, "out of attempts and holding its lane");
    case ruling::kind::divert:
      divert(which, result.why, past.failures, t);
      return mailbox_.handled(which);
    case ruling::kind::stop:
      return stop_at(which, result.why, t);
  }
}

// As `fail`, except that a record which kills the process is not tried again even when it holds its lane.
void partition::sentence(slot which, turn& t) {
  const int kills = quarantine_.known().kills.at(mailbox_.records()[which].offset);
  const std::string how_often = kills == 1 ? "once" : fmt::format("{} times", kills);
  const failure why{"troupe::quarantine", fmt::format("the process died {} while this record ran alone", how_often)};
  const ruling::kind fate = rule_on({verdict::reject}, kills, route_.options(), t.chance()).what;
  if (fate == ruling::kind::divert) {
    divert(which, why, kills, t);
    return mailbox_.handled(which);
  }
  const failure with_fix{why.type,
                         fmt::format("{}; to try it again, set troupe.quarantine.kills={}", why.text, kills + 1)};
  if (fate == ruling::kind::stop) return stop_at(which, with_fix, t);
  mailbox_.history_of(which).held = true;
  mailbox_.put_back(which, never);
  report_trouble(which, {log_level::error, "holding its lane: " + with_fix.describe(), why.type}, t);
}

void partition::stop_at(slot which, const failure& why, turn& t) {
  mailbox_.put_back(which, never);
  const std::string where = to_string(*source_, mailbox_.records()[which].offset);
  t.send(cast::director, shut_down{fmt::format("{} is out of attempts: {}", where, why.describe())});
}

void partition::divert(slot which, const failure& why, int attempts, turn& t) {
  if (std::exchange(mailbox_.history_of(which).diverted, true)) return;
  ++dead_letters_;
  const record_data& original = mailbox_.records()[which];
  output copy =
      make_dead_letter(original, dead_letter_topic(source_->topic, route_.options()), {plan_->group, why, attempts});
  const std::string text =
      fmt::format("{}: goes to {}: {}", to_string(*source_, original.offset), copy.topic, why.describe());
  t.send(ports::audience, log_line{log_level::warning, text, "dead letters in " + route_.name, lines_of_one_kind});
  unsent_outputs_.push_back({expect_output(which, cost_of(copy)), std::move(copy), true});
}

void partition::report_trouble(slot which, log_line line, turn& t) {
  const std::int64_t offset = mailbox_.records()[which].offset;
  line.text = fmt::format("{}: {}", to_string(*source_, offset), line.text);
  if (!trouble_ || offset <= trouble_->offset || !mailbox_.holds(trouble_->record, trouble_->offset)) {
    trouble_ = {which, offset, line.text};
  }
  // Each cause has its own allowance, so that a common one does not hide a rare one.
  line.kind =
      fmt::format("{} {} in {}", line.kind, line.level == log_level::error ? "errors" : "warnings", route_.name);
  line.burst = lines_of_one_kind;
  t.send(ports::audience, std::move(line));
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
  mailbox_.wake(t.now);
  for (std::vector<slot> due; !(due = mailbox_.take_barred()).empty();) {
    for (const slot each : due) sentence(each, t);
  }
  mailbox_.compact(share_);
  quarantine_.advance(is_quiet(t.now), phase_ != phase::running, t);
  if (!offered_ && can_offer()) {
    offered_ = true;
    t.send(route_.dispatcher, work_offered{{t.self}});
  }
  if (quarantine_.asks_for_commit()) t.send(cast::committer, commit_wanted{});
  release_outputs(t);
  return_credit(t);
  advance_drain(t);
  if (t.now >= next_publication_) publish(t);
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
    t.send(cast::kafka_sink, outputs_emitted{{t.self}, source_, std::exchange(unsent_outputs_, {})});
  }
  for (auto& [queue, unsent] : std::exchange(unsent_items_, {})) {
    t.send(queue, items_sent{{t.self}, &route_.options(), std::move(unsent.items)});
    lingering_sinks_.insert(queue);
  }
  // A batch cannot fill up with items that this partition has no credit to make.
  const bool starved = running_ == 0 && !mailbox_.may_have_work() && !held().below(share_);
  if (phase_ == phase::running && !overdrawn() && !starved && !quarantine_.wants_quiet()) return;
  for (const auto queue : std::exchange(lingering_sinks_, {})) t.send(queue, flush_items{});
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
  const bool quiet = running_ == 0 && output_bytes_ == 0;
  if (quiet && phase_ != phase::retiring && route_.options().scope == scope::per_partition) {
    phase_ = phase::retiring;
    t.send(route_.dispatcher, retire_handler{{t.self}, drain_deadline_});
  }
  if (t.now < drain_deadline_ && (!quiet || phase_ == phase::retiring)) return;
  if (!quiet || (phase_ == phase::interrupting && held().records > 0)) {
    const std::string text =
        fmt::format("{}: the drain time ended before its calls and outputs did, so the next owner repeats them",
                    to_string(*source_, mailbox_.offsets().next().value_or(0)));
    t.send(ports::audience, log_line{log_level::warning, text, "drain", lines_of_one_kind});
  }
  phase_ = phase::drained;
  drain_deadline_ = never;
  t.send(cast::coordinator, partition_drained{{t.self}});
}

void partition::publish(turn& t) {
  next_publication_ = t.now + plan_->tuning.commit_interval;
  if (trouble_ && !mailbox_.holds(trouble_->record, trouble_->offset)) trouble_.reset();
  partition_snapshot state{.source = *source_,
                           .next_offset = mailbox_.offsets().next(),
                           .held_records = static_cast<std::size_t>(held().records),
                           .held_bytes = static_cast<std::size_t>(held().bytes),
                           .finished = mailbox_.finished_count(),
                           .retries = retries_,
                           .dead_letters = dead_letters_,
                           .waiting_for = trouble_ ? trouble_->why : "",
                           .offset_resets = offset_resets_,
                           .offsets_skipped = offsets_skipped_,
                           .quarantined = quarantine_.known().level >= suspicion::windowed};
  t.send(ports::audience, partition_published{{t.self}, std::move(state)});
}

}  // namespace troupe::core
