#include "actors/partition/copy_writer.hpp"

#include <fmt/core.h>

#include <utility>

#include "actors/dispatcher/messages.hpp"
#include "core/attempt/identity.hpp"
#include "core/formats/dead_letter.hpp"

namespace troupe::core {

void copy_writer::write_retry_copy(const record_result& record, const retry_decision& decision, turn& t) {
  retry_info info = origin_of(record.which);
  output copy = copy_of(original(record.which, info), own_.plan.own_topics.retry({source_topic(), decision.tier}));
  copy.timestamp = std::chrono::ceil<std::chrono::milliseconds>(t.wall);
  info.attempt = record.number + 1;
  info.due = *copy.timestamp + decision.wait;
  const failure& why = record.result->why;
  add_retry_headers(copy, info, own_.plan.group, why);

  ++retry_copies_;
  const std::string text =
      fmt::format("{}: attempt {} failed, next try in {} from {}: {}", to_string(info.source, info.offset),
                  record.number, readable(decision.wait), copy.topic, why.describe());
  t.send(ports::monitor, log_line{log_level::warning, text, "retry copies in " + own_.route.name, lines_of_one_kind,
                                  tag_of(original(record.which, info))});
  write(record.which, std::move(copy), output_kind::retry_copy);
  own_.records.give_up(record.which);
}

void copy_writer::write_dead_letter(const given_up& next, turn& t) {
  if (!std::exchange(own_.records.history_of(next.record).dead_lettered, true)) {
    ++dead_letters_;
    const retry_info origin = origin_of(next.record);
    const std::string topic = dead_letter_topic(source_topic(), own_.route.options());
    const record_data dead = original(next.record, origin);
    const bool is_counted = next.is_counted || (next.effect && own_.route.has_state());
    output letter = make_dead_letter(
        dead, topic, {own_.plan.group, next.why, next.attempts, is_counted, own_.plan.own_topics.alias()});
    const std::string text =
        fmt::format("{}: goes to {}: {}", to_string(origin.source, origin.offset), topic, next.why.describe());
    t.send(ports::monitor,
           log_line{log_level::warning, text, "dead letters in " + own_.route.name, lines_of_one_kind, tag_of(dead)});
    t.send(ports::monitor, dead_letter_snapshot{{},
                                                origin.source,
                                                origin.offset,
                                                key_to_show(dead),
                                                topic,
                                                next.why.describe(),
                                                dead.key().size() > longest_key_shown});
    // A misplaced copy's state is another partition's.
    if (own_.route.has_state() && origin.source.partition == own_.source->partition) {
      note_state_id(letter, record{dead}.headers().size(), own_.state_id);
    }
    write(next.record, std::move(letter), output_kind::dead_letter);
  }
  next.effect ? effects_.acknowledge(*next.effect) : own_.records.give_up(next.record);
}

void copy_writer::write_dead_letter_within_cap(given_up next, turn& t) {
  if (own_.route.options().dead_letter_cap.records == 0 || own_.records.history_of(next.record).dead_lettered) {
    return write_dead_letter(next, t);
  }
  ++own_.running;
  awaiting_cap_.push_back(std::move(next));
  t.send(own_.route.dispatcher, dead_letter_wanted{{t.self}});
}

// A record that the cap refuses starts afresh once the route is resumed. An effect cannot, since its handler is done.
void copy_writer::on(dead_letter_ruled ruled, turn& t) {
  --own_.running;
  given_up next = std::move(awaiting_cap_.front());
  awaiting_cap_.pop_front();
  if (ruled.allowed) return write_dead_letter(next, t);
  errors_.report(next.record, {log_level::warning, "held back by the dead-letter cap: " + next.why.describe(), "cap"},
                 t);
  if (next.effect) return held_back_.push_back(std::move(next));
  mailbox::history& past = own_.records.history_of(next.record);
  past = {.proof = past.proof};
  own_.records.put_back(next.record);
}

void copy_writer::ask_again(turn& t) {
  for (given_up& each : std::exchange(held_back_, {})) write_dead_letter_within_cap(std::move(each), t);
}

// An inbox keeps the outputs, so that a replay writes them.
void copy_writer::on(const output_refused& refused, turn& t) {
  const slot which = refused.which.record;
  effects_.keep_outbox(which);
  if (which != slot::none) return write_dead_letter_within_cap({which, refused.why, 1, refused.which}, t);
  ++dead_letters_;
  const output letter = own_.environment->dead_letter_for(refused.record.unpack(), own_.source->topic, refused.why);
  const std::string text =
      fmt::format("{}: an output goes to {}: {}", to_string(*own_.source), letter.topic, refused.why.describe());
  t.send(ports::monitor, log_line{log_level::warning, text, "dead letters in " + own_.route.name, lines_of_one_kind});
  effects_.replace(refused.which, packed_output{letter});
}

// Where the record was first read: here, unless it is a copy.
retry_info copy_writer::origin_of(slot which) const {
  const record_data& stored = own_.records.records()[which];
  return (own_.tier ? read_retry_info(stored) : std::nullopt)
      .value_or(retry_info{*own_.source, stored.offset, record{stored}.timestamp(), stored.stamped_by});
}

record_data copy_writer::original(slot which, const retry_info& origin) const {
  const record_data& stored = own_.records.records()[which];
  return own_.tier ? original_of(stored, origin) : stored;
}

// A copy of a copy has its topic's id already.
void copy_writer::write(slot which, output copy, output_kind kind) {
  if (own_.route.needs_topic_ids() && own_.environment->topic_id) {
    note_topic_id(copy, record{own_.records.records()[which]}.headers().size(), *own_.environment->topic_id);
  }
  effects_.add(which, packed_output{copy}, kind);
}

}  // namespace troupe::core
