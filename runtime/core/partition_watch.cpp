// What a partition shows of itself, and what an operator can do about its oldest record.
#include <fmt/core.h>

#include <algorithm>

#include "core/partition.hpp"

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
  if (trouble_ && !mailbox_.holds(trouble_->record, trouble_->offset)) trouble_.reset();
  partition_published report{{t.self}, {}};
  report.state = {.source = *source_,
                  .next_offset = mailbox_.offsets().next(),
                  .held_records = static_cast<std::size_t>(held().records),
                  .held_bytes = static_cast<std::size_t>(held().bytes),
                  .finished = mailbox_.finished_count(),
                  .retries = retries_,
                  .dead_letters = dead_letters_,
                  .waiting_for = trouble_ ? trouble_->why : carried_.why,
                  .offset_resets = offset_resets_,
                  .offsets_skipped = offsets_skipped_,
                  .quarantined = quarantine_.runs_in_windows(),
                  .retry_copies = retry_copies_,
                  .duplicates = duplicates_,
                  .route = route_.name,
                  .consumed = mailbox_.finished_count() + static_cast<std::uint64_t>(mailbox_.records().held().records),
                  .in_flight = running_,
                  .mailbox_fill = fill_of(held(), share_),
                  .waits_on = cause_of_wait(t.now)};
  if (const slot oldest = mailbox_.oldest(); oldest != slot::none) {
    const record_data& data = mailbox_.records()[oldest];
    report.state->oldest = {data.offset, key_to_show(data), mailbox_.history_of(oldest).failures};
    if (data.timestamp_ms >= 0) report.oldest_written = record{data}.timestamp();
  }
  t.send(ports::audience, std::move(report));
}

// `handler` means that the record is on offer. Only its dispatcher knows why it does not start.
wait_cause partition::cause_of_wait(time_point now) {
  if (phase_ != phase::running) return wait_cause::draining;
  const slot oldest = mailbox_.oldest();
  if (oldest == slot::none && carried_.setbacks > 0) return wait_cause::outputs;
  if (oldest == slot::none) return waiting_room_.held().records > 0 ? wait_cause::not_due : wait_cause::none;
  const mailbox::history& past = mailbox_.history_of(oldest);
  const mailbox::stage stage = mailbox_.stage_of(oldest);
  if (stage == mailbox::stage::handled) return wait_cause::outputs;
  if (past.held) return wait_cause::held;
  if (stage == mailbox::stage::running) return wait_cause::running;
  if (stage == mailbox::stage::waiting) return past.is_waiting ? wait_cause::unavailable : wait_cause::retry;
  if (now < not_before_ || overdrawn()) return wait_cause::outputs;
  if (quarantine_.is_opening()) return wait_cause::group;
  if (!quarantine_.has_work()) return wait_cause::quarantine;
  return batcher_ && !batcher_->due() ? wait_cause::batch : wait_cause::handler;
}

void partition::on(discard_order order, turn& t) {
  const slot oldest = mailbox_.oldest();
  const bool is_oldest = oldest != slot::none && mailbox_.records()[oldest].offset == order.offset;
  if (!is_oldest || phase_ != phase::running || mailbox_.stage_of(oldest) == mailbox::stage::handled) {
    const std::string text = fmt::format("{}: is not sent to dead letters, since it no longer waits for a handler here",
                                         to_string(*source_, order.offset));
    return t.send(ports::audience, log_line{log_level::warning, text});
  }
  discarding_ = order.offset;
  if (mailbox_.stage_of(oldest) == mailbox::stage::running)
    t.send(route_.dispatcher, interrupt_record{{t.self}, oldest});
}

// A running record is waited for, since its call may yet succeed. No cap applies: someone has looked at this one.
void partition::advance_discard(turn& t) {
  const slot oldest = mailbox_.oldest();
  const bool is_there = oldest != slot::none && mailbox_.records()[oldest].offset == discarding_;
  if (is_there && mailbox_.stage_of(oldest) == mailbox::stage::running) return;
  discarding_.reset();
  if (!is_there || mailbox_.stage_of(oldest) == mailbox::stage::handled || phase_ != phase::running) return;
  mailbox_.take_oldest();
  failure why{"troupe::operator", "an operator sent it to dead letters"};
  if (trouble_ && trouble_->offset == mailbox_.records()[oldest].offset) why.text += "; " + trouble_->why;
  why.text.resize(std::min(why.text.size(), longest_error_text));
  divert({oldest, why, mailbox_.history_of(oldest).failures}, t);
}

}  // namespace troupe::core
