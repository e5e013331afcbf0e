// The checks of outputs, sink items and dead letters.
#include <utility>

#include "core/formats/dead_letter.hpp"
#include "core/plan/group_topics.hpp"
#include "simulation/auditor.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

std::function<void()> auditor::record_released(const output& record, bool stored) {
  const std::optional<core::retry_tier> tier = core::group_topics{std::string{group_name}}.tier_of(record.topic);
  if (!tier && !record.topic.ends_with(core::dead_letter_suffix)) {
    call_history& origin = call(number_in(record.value.value()));
    output_released(origin);
    if (stored) output_stored(origin, destination::topic);
    return [this, &origin] { output_acknowledged(origin, destination::topic); };
  }
  assignment_history& under = assignment(number_in(header_of(record, assignment_header)));
  record_history& original = source_of(record);
  if (tier) {
    copy_released(under, original, static_cast<std::size_t>(tier->number));
    return [this, &under, &original] { copy_acknowledged(under, original); };
  }
  if (header_of(record, "kafka_dlt-exception-fqcn") == "troupe::quarantine") {
    verdict_released(under, original);
  } else {
    dead_letter_released(under, original);
  }
  return [this, &under, &original] { dead_letter_acknowledged(under, original); };
}

record_history& auditor::source_of(const output& copy) {
  const auto offset = static_cast<std::int64_t>(number_in(header_of(copy, offset_header)));
  return assignment(number_in(header_of(copy, assignment_header))).records.at(offset);
}

void auditor::output_released(const call_history& origin) {
  const std::string& who = origin.assignment.process.name;
  const std::string& name = origin.record.what->name;
  if (origin.late && origin.assignment.shape.keeps != storage::inbox) {  // There, the database decides what counts.
    world_.fail(promise::told_at_once, "{} writes an output of {}, whose call ended after its fence", who, name);
  }
  if (!origin.succeeded) world_.fail(promise::order, "{} writes an output of a failed call of {}", who, name);
}

void auditor::output_stored(call_history& origin, destination where) {
  if (std::exchange(origin.record.output(where).last_copy, ++writes_) == 0) return;
  world_.saw(sight::rewritten_output);
  if (nothing_excuses_repeats()) {
    world_.fail(promise::clean_handover, "{} writes an output of {} twice, though no write failed",
                origin.assignment.process.name, origin.record.what->name);
  }
}

void auditor::output_acknowledged(call_history& origin, destination where) {
  record_history& record = origin.record;
  update(origin.assignment, record, record.output(where).acknowledged);
  if (where == destination::sink) {
    record.item_written_at = world_.now();
  } else {
    origin.assignment.unacknowledged_bytes -= std::exchange(record.unacknowledged_bytes, 0);
  }
}

void auditor::dead_letter_released(const assignment_history& under, const record_history& record) {
  const std::string& who = under.process.name;
  world_.trace("{}: {} goes to the dead-letter topic", who, record.what->name);
  if (record.what->kills && !under.process.was_paused) {
    world_.fail(promise::quarantine, "{} dead-letters the killer {} under another class", who, record.what->name);
  }
  const bool sink_may_refuse =
      record.done && record.what->sends && (record.doubtful_writes > 0 || under.process.was_paused);
  if (!may_be_exhausted(under, record) && !(sink_may_refuse && under.route.on_exhausted == on_exhausted::dead_letter)) {
    world_.fail(promise::dead_letters, "{} dead-letters {}, which is not out of attempts", who, record.what->name);
  }
}

void auditor::dead_letter_acknowledged(assignment_history& under, record_history& record) {
  world_.saw(sight::dead_letter);
  if (record.convicted && record.what->kills) world_.saw(sight::killer_convicted);
  update(under, record, record.dead_lettered);
  if (world_.plan.gentle) ever_done_.insert(record.what);
}

void auditor::copy_released(const assignment_history& under, const record_history& record, std::size_t tier) {
  const std::string& who = under.process.name;
  world_.trace("{}: {} goes to tier {}", who, record.what->name, tier);
  if (!may_be_postponed(under, record) || tier != under.log.tier + 1) {
    world_.fail(promise::dead_letters, "{} copies {} to tier {} out of turn", who, record.what->name, tier);
  }
}

void auditor::copy_acknowledged(assignment_history& under, record_history& record) {
  world_.saw(sight::retry_copy);
  update(under, record, record.dead_lettered);
  if (world_.plan.gentle) ever_done_.insert(record.what);
}

}  // namespace troupe::seeded
