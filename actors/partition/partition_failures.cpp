// What a partition does with a record whose attempt failed.
#include <fmt/core.h>

#include "actors/partition/partition.hpp"
#include "core/attempt/identity.hpp"
#include "core/formats/dead_letter.hpp"

namespace troupe::core {

void partition::fail(const record_result& record, turn& t) {
  const slot which = record.which;
  const attempt& result = *record.result;
  const route_options& options = route_.options();
  mailbox::history& past = mailbox_.history_of(which);
  const bool was_blamed = past.proof.blamed;  // An operator may have spoken while it ran.
  past.proof = record.proof;
  past.proof.blamed |= was_blamed;
  // After a rewind, one that was out of attempts gets its last again, since that dead letter was never written.
  const auto remember = [&](std::optional<time_point> due) {
    if (!pending_) return;
    carried_.attempts[mailbox_.records()[which].offset] = {std::min(past.failures, options.retry.attempts - 1), due,
                                                           past.proof};
  };
  const auto try_again = [&](std::chrono::milliseconds wait, log_level level, const std::string& what) {
    ++retries_;
    remember(later(t.now, wait));
    mailbox_.put_back(which, later(t.now, wait));
    errors_.note(which, fmt::format("{}: {}", what, result.why.describe()), mailbox_);
    log_trouble(
        which,
        {level, fmt::format("{}, next try in {}: {}", what, readable(wait), result.why.describe()), result.why.type},
        t);
  };
  past.is_waiting = result.what == verdict::unavailable;
  past.is_suspect = past.is_waiting && result.unproven;
  if (past.is_waiting) {
    auto usual = backoff_after(++past.waits, options.retry.backoff, t.chance());
    // The breaker paces the route, and must find a record to probe with however few are waiting.
    if (options.on_unavailable == on_unavailable::back_off_route || result.unproven) {
      usual = std::min(usual, options.breaker.probe_interval);
    }
    return try_again(result.after.value_or(usual), log_level::warning,
                     result.unproven ? "waiting, since no call has succeeded after it failed" : "waiting");
  }

  const retry_decision fate = decide_retry(result, ++past.failures, options, t.chance(), tier_ ? tier_->number : 0);
  remember(std::nullopt);
  if (discarding_.contains(mailbox_.records()[which].offset)) {
    report_trouble(which, {log_level::warning, "its last call failed: " + result.why.describe(), result.why.type}, t);
    return mailbox_.put_back(which);
  }
  switch (fate.what) {
    case retry_decision::kind::retry:
      return try_again(fate.wait, log_level::warning,
                       fmt::format("attempt {} of {} failed", past.failures, options.retry.attempts));
    case retry_decision::kind::hold:
      past.held = true;
      return try_again(fate.wait, log_level::error, "out of attempts and holding its lane");
    case retry_decision::kind::divert:
      return condemn({which, result.why, record.number}, t);
    case retry_decision::kind::postpone:
      return postpone(record, fate, t);
    case retry_decision::kind::stop:
      return stop_at(which, result.why, t);
  }
}

void partition::on(suspects_blamed /*unused*/, turn& /*t*/) { mailbox_.blame_all(); }

// An inbox keeps the outputs, so that a replay writes them.
void partition::on(const output_refused& refused, turn& t) {
  outboxes_.erase(refused.which.record);
  if (refused.which.record != slot::none) return condemn({refused.which.record, refused.why, 1, refused.which}, t);
  ++dead_letters_;
  output letter = environment_->dead_letter_for(*refused.record, source_->topic, refused.why);
  const std::string text =
      fmt::format("{}: an output goes to {}: {}", to_string(*source_), letter.topic, refused.why.describe());
  t.send(ports::monitor, log_line{log_level::warning, text, "dead letters in " + route_.name, lines_of_one_kind});
  unsent_outputs_.push_back({refused.which, std::move(letter), output_kind::dead_letter});
}

void partition::give_up_barred(slot which, turn& t) {
  if (const std::optional<condemned> copy = refusal_of(mailbox_.records()[which], which)) return divert(*copy, t);
  const auto past = carried_.attempts.find(mailbox_.records()[which].offset);
  if (past == carried_.attempts.end() || !past->second.refusal) return sentence(which, t);
  const failure& why = *past->second.refusal;
  if (route_.options().on_exhausted == on_exhausted::dead_letter)
    return condemn({which, why, past->second.used + 1}, t);
  mailbox_.history_of(which).held = true;
  mailbox_.put_back(which, later(t.now, route_.options().retry.backoff.longest));
  report_trouble(which, {log_level::error, "holding its lane: " + why.describe(), why.type}, t);
}

void partition::postpone(const record_result& record, const retry_decision& fate, turn& t) {
  retry_info info = retry_info_of(record.which);
  const std::string source = tier_ ? tier_->source : source_->topic;
  output copy = copy_of(original(record.which, info), plan_->own_topics.retry({source, fate.tier}));
  copy.timestamp = std::chrono::ceil<std::chrono::milliseconds>(t.wall);
  info.attempt = record.number + 1;
  info.due = *copy.timestamp + fate.wait;
  const failure& why = record.result->why;
  add_retry_headers(copy, info, plan_->group, why);

  ++retry_copies_;
  const std::string text =
      fmt::format("{}: attempt {} failed, next try in {} from {}: {}", to_string(info.source, info.offset),
                  record.number, readable(fate.wait), copy.topic, why.describe());
  t.send(ports::monitor, log_line{log_level::warning, text, "retry copies in " + route_.name, lines_of_one_kind,
                                  tag_of(original(record.which, info))});
  release_copy(record.which, std::move(copy), output_kind::retry_copy);
  mailbox_.give_up(record.which);
}

// As `fail`, except that a record which kills the process is not tried again even when it holds its lane, and that no
// cap applies: the only way to go on is past it.
void partition::sentence(slot which, turn& t) {
  if (quarantine_.detain(which)) return;
  const int kills = quarantine_.known().kills.at(mailbox_.records()[which].offset);
  const failure why{"troupe::quarantine", fmt::format("the process died {} times while this record ran alone", kills)};
  const retry_decision::kind fate = decide_retry({verdict::reject}, kills, route_.options(), t.chance()).what;
  if (fate == retry_decision::kind::divert) return divert({which, why, kills}, t);
  const failure with_fix{why.type,
                         fmt::format("{}; to try it again, set troupe.quarantine.kills={}", why.text, kills + 1)};
  if (fate == retry_decision::kind::stop) return stop_at(which, with_fix, t);
  mailbox_.history_of(which).held = true;
  mailbox_.put_back(which, never);
  report_trouble(which, {log_level::error, "holding its lane: " + with_fix.describe(), why.type}, t);
}

void partition::stop_at(slot which, const failure& why, turn& t) {
  mailbox_.put_back(which, never);
  const std::string where = to_string(*source_, mailbox_.records()[which].offset);
  t.send(registered::director, shut_down{fmt::format("{} is out of attempts: {}", where, why.describe())});
}

void partition::condemn(condemned next, turn& t) {
  if (route_.options().dead_letter_cap.records == 0 || mailbox_.history_of(next.record).diverted)
    return divert(next, t);
  ++running_;
  awaiting_ruling_.push_back(std::move(next));
  t.send(route_.dispatcher, dead_letter_wanted{{t.self}});
}

// A record that the cap refuses starts afresh once the route is resumed. An item cannot, since its handler is done.
void partition::on(dead_letter_ruled ruled, turn& t) {
  --running_;
  condemned next = std::move(awaiting_ruling_.front());
  awaiting_ruling_.pop_front();
  if (ruled.allowed) return divert(next, t);
  report_trouble(next.record, {log_level::warning, "held back by the dead-letter cap: " + next.why.describe(), "cap"},
                 t);
  if (next.item) return withheld_.push_back(std::move(next));
  mailbox::history& past = mailbox_.history_of(next.record);
  past = {.proof = past.proof};
  mailbox_.put_back(next.record);
}

void partition::divert(const condemned& next, turn& t) {
  if (!std::exchange(mailbox_.history_of(next.record).diverted, true)) {
    ++dead_letters_;
    const retry_info info = retry_info_of(next.record);
    const std::string topic = dead_letter_topic(tier_ ? tier_->source : source_->topic, route_.options());
    const record_data dead = original(next.record, info);
    const bool is_counted = next.is_counted || (next.item && route_.has_state());
    output copy =
        make_dead_letter(dead, topic, {plan_->group, next.why, next.attempts, is_counted, plan_->own_topics.alias()});
    const std::string text =
        fmt::format("{}: goes to {}: {}", to_string(info.source, info.offset), topic, next.why.describe());
    t.send(ports::monitor,
           log_line{log_level::warning, text, "dead letters in " + route_.name, lines_of_one_kind, tag_of(dead)});
    t.send(ports::monitor, dead_letter_snapshot{{},
                                                info.source,
                                                info.offset,
                                                key_to_show(dead),
                                                topic,
                                                next.why.describe(),
                                                dead.key().size() > longest_key_shown});
    // A misplaced copy's state is another partition's.
    if (route_.has_state() && info.source.partition == source_->partition) {
      note_state_id(copy, record{dead}.headers().size(), state_id_);
    }
    release_copy(next.record, std::move(copy), output_kind::dead_letter);
  }
  next.item ? acknowledge(*next.item) : mailbox_.give_up(next.record);
}

// A copy of a copy has its topic's id already.
void partition::release_copy(slot which, output copy, output_kind kind) {
  if (route_.needs_topic_ids() && environment_->topic_id) {
    note_topic_id(copy, record{mailbox_.records()[which]}.headers().size(), *environment_->topic_id);
  }
  release(which, std::move(copy), kind);
}

// Where the record was first read: here, unless it is a copy.
retry_info partition::retry_info_of(slot which) const {
  const record_data& stored = mailbox_.records()[which];
  return (tier_ ? read_retry_info(stored) : std::nullopt)
      .value_or(retry_info{*source_, stored.offset, record{stored}.timestamp(), stored.stamped_by});
}

record_data partition::original(slot which, const retry_info& info) const {
  const record_data& stored = mailbox_.records()[which];
  return tier_ ? original_of(stored, info) : stored;
}

void partition::report_trouble(slot which, log_line line, turn& t) {
  errors_.note(which, line.text, mailbox_);
  log_trouble(which, std::move(line), t);
}

void partition::log_trouble(slot which, log_line line, turn& t) const {
  line.text = fmt::format("{}: {}", to_string(*source_, mailbox_.records()[which].offset), line.text);
  // Each cause has its own allowance, so that a common one does not hide a rare one.
  line.kind =
      fmt::format("{} {} in {}", line.kind, line.level == log_level::error ? "errors" : "warnings", route_.name);
  line.burst = lines_of_one_kind;
  line.about = tag_of(mailbox_.records()[which]);
  t.send(ports::monitor, std::move(line));
}

}  // namespace troupe::core
