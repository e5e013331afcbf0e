// What a partition shows of itself, and what an operator can do about a stuck record.
#include <fmt/core.h>

#include <algorithm>

#include "actors/partition/partition.hpp"
#include "core/base/utf8.hpp"

namespace troupe::core {
namespace {

double fill_of(const load& held, const load& share) {
  if (share.records <= 0 || share.bytes <= 0) return 0;
  return std::max(static_cast<double>(held.records) / static_cast<double>(share.records),
                  static_cast<double>(held.bytes) / static_cast<double>(share.bytes));
}

}  // namespace

void partition::publish(turn& t) {
  next_publication_ = t.now + std::min(plan_->tuning.commit_interval, publication_interval);
  const std::optional<std::int64_t> stuck_at = pending_ ? pending_->stuck_at(t.now) : std::nullopt;
  const bool write_hangs = pending_ && pending_->write_hangs(t.now);
  partition_published report{{t.self}, {}};
  report.state = {.source = *source_,
                  .next_offset = stuck_at ? stuck_at : mailbox_.offsets().next(),
                  .held_records = static_cast<std::size_t>(held().records),
                  .held_bytes = static_cast<std::size_t>(held().bytes),
                  .finished = mailbox_.finished_count(),
                  .retries = retries_,
                  .dead_letters = dead_letters_,
                  .waiting_for = write_hangs ? report_hung_write(t) : problem(),
                  .offset_resets = offset_resets_,
                  .offsets_skipped = offsets_skipped_,
                  .quarantined = quarantine_.runs_in_windows(),
                  .retry_copies = retry_copies_,
                  .duplicates = duplicates_,
                  .route = route_.name,
                  .consumed = mailbox_.finished_count() + static_cast<std::uint64_t>(mailbox_.records().held().records),
                  .in_flight = running_,
                  .mailbox_fill = fill_of(held(), share_),
                  .waits_on = cause_of_wait(mailbox_.oldest(), t.now),
                  .stuck = describe_stuck(t.now)};
  if (const slot oldest = mailbox_.oldest(); oldest != slot::none) {
    const record_data& data = mailbox_.records()[oldest];
    report.state->oldest = describe(oldest, t.now);
    const auto now = std::chrono::floor<std::chrono::milliseconds>(t.wall);
    if (data.timestamp_ms >= 0) report.state->lag_time = now - std::min(now, record{data}.timestamp());
  }
  t.send(ports::monitor, std::move(report));
}

unfinished_record partition::describe(slot which, time_point now) {
  const record_data& data = mailbox_.records()[which];
  const mailbox::history& past = mailbox_.history_of(which);
  return {.offset = data.offset,
          .key = key_to_show(data),
          .failures = past.failures,
          .can_dead_letter = can_discard(which, data.offset),
          .key_is_cut = data.key().size() > longest_key_shown,
          .waits_on = cause_of_wait(which, now),
          .has_failed = past.has_failed() || mailbox_.stage_of(which) == mailbox::stage::barred};
}

// The board leaves out those that have not been stuck for long.
std::vector<unfinished_record> partition::describe_stuck(time_point now) {
  stuck_.look(mailbox_, running_, now);
  std::vector<unfinished_record> all;
  bool has_hung_batch = false;
  for (const auto [which, offset, since] : stuck_.found()) {
    unfinished_record next = describe(which, now);
    next.stuck_for = std::chrono::floor<std::chrono::milliseconds>(now - since);
    next.problem = errors_.of(offset);
    // Any record of a batch may be the one that it hangs on. Its deadline will tell.
    if (route_.runs_in_batches() && running_ > 1 && next.waits_on == wait_cause::running && !next.has_failed) {
      if (std::exchange(has_hung_batch, true)) continue;
      next.can_dead_letter = false;
      next.problem = "it is the first of a batch whose call has not ended";
    }
    all.push_back(std::move(next));
  }
  return all;
}

std::string partition::report_hung_write(turn& t) const {
  std::string text = fmt::format("{}: its state store has not finished a write in {}; check its disk or its server",
                                 to_string(*source_), readable(pending_effects::slow_step));
  t.send(ports::monitor, log_line{log_level::error, text, "hung state writes"});
  return text;
}

std::string partition::problem() {
  if (!discarding_.empty()) {
    return fmt::format(
        "{}: goes to dead letters once its call has stopped, which is by the route's deadline at the latest",
        to_string(*source_, discarding_.begin()->first));
  }
  if (std::string accused = quarantine_.problem(); !accused.empty()) return accused;
  const auto oldest = errors_.oldest(mailbox_);
  return oldest ? fmt::format("{}: {}", to_string(*source_, oldest->first), oldest->second) : carried_.why;
}

// `handler` means that the record is on offer. Only its dispatcher knows why it does not start.
wait_cause partition::cause_of_wait(slot which, time_point now) {
  if (phase_ != phase::running) return wait_cause::draining;
  if (pending_ && (pending_->write_hangs(now) || pending_->stuck_at(now))) return wait_cause::outputs;
  if (which == slot::none && carried_.setbacks > 0) return wait_cause::outputs;
  if (which == slot::none) return delayed_.held().records > 0 ? wait_cause::not_due : wait_cause::none;
  const mailbox::history& past = mailbox_.history_of(which);
  const mailbox::stage stage = mailbox_.stage_of(which);
  if (stage == mailbox::stage::handled) return wait_cause::outputs;
  if (past.held) return wait_cause::held;
  if (stage == mailbox::stage::running) return wait_cause::running;
  if (stage == mailbox::stage::waiting && past.is_suspect) return wait_cause::unproven;
  if (stage == mailbox::stage::waiting) return past.is_waiting ? wait_cause::unavailable : wait_cause::retry;
  if (now < not_before_ || overdrawn()) return wait_cause::outputs;
  if (quarantine_.is_opening()) return wait_cause::group;
  if (stage == mailbox::stage::barred || !quarantine_.has_work()) return wait_cause::quarantine;
  if (has_work(now) && !can_offer(now)) return wait_cause::replay;
  return batcher_ && !batcher_->due() ? wait_cause::batch : wait_cause::handler;
}

// Until a call of it has failed, an inbox may hold the record's effects and outputs, which a dead letter would strand.
bool partition::can_discard(slot which, std::int64_t offset) const {
  if (which == slot::none || !mailbox_.holds(which, offset) || phase_ != phase::running) return false;
  if (which != mailbox_.oldest() && !mailbox_.leads_its_lane(which)) return false;
  const mailbox::history& past = mailbox_.history_of(which);
  const bool may_be_in_inbox = route_.has_inbox() && (past.failures == 0 || past.is_waiting);
  return mailbox_.stage_of(which) != mailbox::stage::handled && !may_be_in_inbox;
}

void partition::on(discard_order order, turn& t) {
  const auto stuck = std::ranges::find(stuck_.found(), order.offset, &stuck_watch::entry::offset);
  const slot which = stuck == stuck_.found().end() ? mailbox_.oldest() : stuck->which;
  if (!can_discard(which, order.offset)) return refuse_discard(order.offset, t);
  const bool is_running = mailbox_.stage_of(which) == mailbox::stage::running;
  discarding_[order.offset] = {which, is_running};
  if (is_running) t.send(route_.dispatcher, interrupt_record{{t.self}, which});
}

// A running record is waited for, since its call may yet succeed. No cap applies: someone has looked at this one.
bool partition::ends_discard(std::int64_t offset, discard order, turn& t) {
  const auto [which, was_running] = order;
  if (!can_discard(which, offset)) {
    refuse_discard(offset, t);
    return true;
  }
  if (mailbox_.stage_of(which) == mailbox::stage::running) return false;
  mailbox_.take_out_of_turn(which);
  t.send(route_.dispatcher, suspect_discarded{{t.self}, which});
  failure why{"troupe::operator", "an operator sent it to dead letters"};
  if (was_running) why.text += " during a call, which may have taken effect";
  if (const std::string last = errors_.of(offset); !last.empty()) why.text += "; " + last;
  why.text.resize(shortened(why.text, longest_error_text).size());
  divert({which, why, mailbox_.history_of(which).failures}, t);
  return true;
}

void partition::refuse_discard(std::int64_t offset, turn& t) const {
  const std::string text = fmt::format(
      "{}: is not sent to dead letters: it is neither stuck nor the oldest, it may be handled, or its partition is "
      "leaving",
      to_string(*source_, offset));
  t.send(ports::monitor, log_line{log_level::warning, text});
}

}  // namespace troupe::core
