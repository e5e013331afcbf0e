#include "actors/partition/failure_handler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/director/messages.hpp"
#include "core/attempt/identity.hpp"
#include "core/base/utf8.hpp"

namespace troupe::core {

void failure_handler::handle(const record_result& record, turn& t) {
  const attempt& result = *record.result;
  if (result.what == verdict::split && result.after) {
    if (with_.own.route.has_inbox()) {
      with_.errors.report(record.which, {log_level::info, "waiting: " + result.why.describe(), "inbox"}, t);
    }
    return records_.put_back(record.which, later(t.now, *result.after));
  }
  if (result.what == verdict::not_run || result.what == verdict::split) return records_.put_back(record.which);

  // The record keeps what `blame` has found, for its next failure.
  mailbox::history& past = records_.history_of(record.which);
  const bool was_blamed = past.proof.blamed;  // An operator may have spoken while it ran.
  past.proof = record.proof;
  past.proof.blamed |= was_blamed;
  past.is_waiting = result.what == verdict::unavailable;
  past.is_suspect = past.is_waiting && result.unproven;
  past.is_waiting ? wait(record, t) : use_attempt(record, t);
}

void failure_handler::wait(const record_result& record, turn& t) {
  const attempt& result = *record.result;
  const route_options& options = with_.own.route.options();
  auto usual = backoff_after(++records_.history_of(record.which).waits, options.retry.backoff, t.chance());
  // The breaker paces the route, and must find a record to probe with however few are waiting.
  if (options.on_unavailable == on_unavailable::back_off_route || result.unproven) {
    usual = std::min(usual, options.breaker.probe_interval);
  }
  const char* what = result.unproven ? "waiting, since no call has succeeded after it failed" : "waiting";
  try_again(record, result.after.value_or(usual), {log_level::warning, what}, t);
}

void failure_handler::use_attempt(const record_result& record, turn& t) {
  const slot which = record.which;
  const failure& why = record.result->why;
  const route_options& options = with_.own.route.options();
  mailbox::history& past = records_.history_of(which);
  const int tier = with_.own.tier ? with_.own.tier->number : 0;
  const retry_decision decision = decide_retry(*record.result, ++past.failures, options, t.chance(), tier);
  remember(which, std::nullopt);
  if (discarding_.contains(with_.own.offset_of(which))) {
    with_.errors.report(which, {log_level::warning, "its last call failed: " + why.describe(), why.type}, t);
    return records_.put_back(which);
  }
  switch (decision.what) {
    case retry_decision::kind::retry:
      return try_again(
          record, decision.wait,
          {log_level::warning, fmt::format("attempt {} of {} failed", past.failures, options.retry.attempts)}, t);
    case retry_decision::kind::hold:
      past.held = true;
      return try_again(record, decision.wait, {log_level::error, "out of attempts and holding its lane"}, t);
    case retry_decision::kind::dead_letter:
      return with_.copies.write_dead_letter_within_cap({which, why, record.number}, t);
    case retry_decision::kind::retry_topic:
      return with_.copies.write_retry_copy(record, decision, t);
    case retry_decision::kind::stop:
      return stop_at(which, why, t);
  }
}

void failure_handler::try_again(const record_result& record, std::chrono::milliseconds after, log_line why, turn& t) {
  const failure& error = record.result->why;
  ++retries_;
  remember(record.which, later(t.now, after));
  records_.put_back(record.which, later(t.now, after));
  with_.errors.note(record.which, fmt::format("{}: {}", why.text, error.describe()));
  with_.errors.log(
      record.which,
      {why.level, fmt::format("{}, next try in {}: {}", why.text, readable(after), error.describe()), error.type}, t);
}

// After a rewind or a handover, a record that was out of attempts gets its last attempt again, since its dead letter
// was not written.
void failure_handler::remember(slot which, std::optional<time_point> due) {
  const mailbox::history& past = records_.history_of(which);
  const past_attempts known{.used = std::min(past.failures, with_.own.route.options().retry.attempts - 1),
                            .due = due,
                            .proof = past.proof,
                            .reason = past.held         ? wait_reason::held
                                      : past.is_waiting ? wait_reason::unavailable
                                                        : wait_reason::retry,
                            .lane = records_.records()[which].lane};
  records_.remember(which, known);
  const bool may_rewind = with_.own.plan.tuning.transactions || with_.own.route.has_state();
  if (may_rewind) with_.rewind.remember(which, known);
}

void failure_handler::hold_lane(slot which, const failure& why, time_point until, turn& t) {
  records_.history_of(which).held = true;
  records_.put_back(which, until);
  with_.errors.report(which, {log_level::error, "holding its lane: " + why.describe(), why.type}, t);
}

void failure_handler::stop_at(slot which, const failure& why, turn& t) {
  records_.put_back(which, never);
  t.send(registered::director,
         shut_down{fmt::format("{} is out of attempts: {}", with_.own.name_of(which), why.describe())});
}

void failure_handler::check_copy(const record_data& copy) {
  if (fault_in_copy(copy, slot::none)) records_.bar(copy.offset);
}

// A replayed record may run only on the partition where it failed, and only if that state has not been started afresh.
std::optional<given_up> failure_handler::fault_in_copy(const record_data& copy, slot which) const {
  const partition_context& own = with_.own;
  const std::optional<retry_info> info =
      own.tier && own.route.is_bound_to_partitions() ? read_retry_info(copy) : std::nullopt;
  if (!info) return std::nullopt;
  if (info->source.partition != own.source->partition) {
    const std::string text =
        fmt::format("its copy is in {}, which has the state and the handler of another partition; replay it again",
                    to_string(*own.source));
    return given_up{which, {"troupe::misplaced", text}, 0};
  }
  if (!own.route.has_state() || state_id_of(record{copy}).value_or(own.state_id) == own.state_id) return std::nullopt;
  const char* text = "the state was started afresh after this record had failed, and may have counted it since";
  return given_up{which, {"troupe::outdated", text}, 0, std::nullopt, true};
}

void failure_handler::advance(turn& t) {
  for (std::vector<slot> due; !(due = records_.take_barred()).empty();) {
    for (const slot each : due) handle_barred(each, t);
  }
  std::erase_if(discarding_, [&](const auto& entry) { return ends_discard(entry.first, entry.second, t); });
}

void failure_handler::handle_barred(slot which, turn& t) {
  if (const auto copy = fault_in_copy(records_.records()[which], which))
    return with_.copies.write_dead_letter(*copy, t);
  const past_attempts* past = with_.rewind.refused(which);
  if (past == nullptr) return handle_killer(which, t);
  const route_options& options = with_.own.route.options();
  options.on_exhausted == on_exhausted::dead_letter
      ? with_.copies.write_dead_letter_within_cap({which, *past->refusal, past->used + 1}, t)
      : hold_lane(which, *past->refusal, later(t.now, options.retry.backoff.longest), t);
}

// A record that kills the process is not tried again even when it holds its lane. `dead_letter_cap` does not apply,
// since the only way to go on is past it.
void failure_handler::handle_killer(slot which, turn& t) {
  if (with_.quarantine.detain(which)) return;
  const int kills = with_.quarantine.known().kills.at(with_.own.offset_of(which));
  failure why{"troupe::quarantine", fmt::format("the process died {} times while this record ran alone", kills)};
  const on_exhausted policy = with_.own.route.options().on_exhausted;
  if (policy == on_exhausted::dead_letter) return with_.copies.write_dead_letter({which, why, kills}, t);
  why.text += fmt::format("; to try it again, set troupe.quarantine.kills={}", kills + 1);
  policy == on_exhausted::stop ? stop_at(which, why, t) : hold_lane(which, why, never, t);
}

// Until a call of it has failed, the route's inbox database may hold the record's effects and outputs, which a dead
// letter would strand.
bool failure_handler::can_discard(slot which, std::int64_t offset) const {
  if (which == slot::none || !records_.holds(which, offset) || with_.drain.has_begun()) return false;
  if (!records_.is_next_in_lane(which)) return false;
  const mailbox::history& past = records_.history_of(which);
  const bool may_be_in_inbox = with_.own.route.has_inbox() && (past.failures == 0 || past.is_waiting);
  return records_.phase_of(which) != mailbox::phase::handled && !may_be_in_inbox;
}

void failure_handler::discard(slot which, std::int64_t offset, turn& t) {
  if (!can_discard(which, offset)) return refuse_discard(offset, t);
  const bool is_running = records_.phase_of(which) == mailbox::phase::running;
  discarding_[offset] = {which, is_running};
  if (is_running) t.send(with_.own.route.dispatcher, interrupt_record{{t.self}, which});
}

// A running record is waited for, since its call may yet succeed. `dead_letter_cap` does not apply: an operator
// has looked at this one.
bool failure_handler::ends_discard(std::int64_t offset, discarded order, turn& t) {
  const auto [which, was_running] = order;
  if (!can_discard(which, offset)) {
    refuse_discard(offset, t);
    return true;
  }
  if (records_.phase_of(which) == mailbox::phase::running) return false;
  records_.take_out_of_turn(which);
  t.send(with_.own.route.dispatcher, suspect_discarded{{t.self}, which});
  failure why{"troupe::operator", "an operator sent it to dead letters"};
  if (was_running) why.text += " during a call, which may have taken effect";
  if (const std::string last = with_.errors.of(offset); !last.empty()) why.text += "; " + last;
  why.text.resize(shortened(why.text, longest_error_text).size());
  with_.copies.write_dead_letter({which, why, records_.history_of(which).failures}, t);
  return true;
}

void failure_handler::refuse_discard(std::int64_t offset, turn& t) const {
  const std::string text = fmt::format(
      "{}: is not sent to dead letters: it is neither stuck nor the oldest, it may be handled, or its partition is "
      "leaving",
      to_string(*with_.own.source, offset));
  t.send(ports::monitor, log_line{log_level::warning, text});
}

std::string failure_handler::problem() const {
  if (discarding_.empty()) return "";
  return fmt::format(
      "{}: goes to dead letters once its call has stopped, which is by the route's deadline at the latest",
      to_string(*with_.own.source, discarding_.begin()->first));
}

}  // namespace troupe::core
