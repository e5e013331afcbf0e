// The checks of fetches, commits and handovers.
#include <algorithm>
#include <utility>

#include "core/mailbox/chunk.hpp"
#include "simulation/auditor.hpp"

namespace troupe::seeded {

core::load least_cost(const input& record) {
  return {1, core::bookkeeping_bytes + static_cast<std::int64_t>(record.size)};
}

assignment_history& auditor::assigned(process_history& owner, const partition_log& log,
                                      const core::progress& inherited) {
  const route_shape& shape = world_.plan.routes[log.route];
  assignments_.push_back({assignments_.size(), owner, log, shape, shape.options, inherited, inherited});
  assignments_.back().position = inherited.next;
  assignments_.back().began = world_.now();
  return *owner.assignments.emplace_back(&assignments_.back());
}

void auditor::actor_started(assignment_history& under, const core::progress& from) {
  under.has_actor = true;
  const bool may_forget = world_.plan.has_first_release ||
                          (under.route.lane_key && under.before_rewind != nullptr && !world_.plan.exactly_once);
  const bool forgets_parked = may_forget && under.inherited.parked && !from.parked;
  if (forgets_parked) world_.saw(sight::parked_lanes_forgotten);
  // An expelled member may restore what the real owner has counted since the offset was read.
  if (forgets_parked || under.shape.keeps == storage::store ||
      (under.shape.keeps == storage::changelog && has_moved(under))) {
    under.inherited.next = from.next;
    under.inherited.finished = from.finished;
    under.inherited.parked = from.parked;
    if (under.shape.keeps != storage::store) under.claimed = under.inherited;
  }
  expect_parked(under);
}

// Beyond its reserve, a partition may hold only what its route has room for; and beyond its share, only half of that.
void auditor::fetched(assignment_history& under, const input& record, std::span<assignment_history* const> sharers) {
  if (covers(under.inherited, record)) return world_.saw(sight::skipped_record);
  if (parks(under.inherited, record)) return;
  const core::load whole = world_.plan.share(1);
  const core::load share = world_.plan.share(sharers.size());
  core::load room = whole;
  for (const assignment_history* other : sharers) room -= other == &under ? core::load{} : other->held;
  const core::load limit = larger(share / 4, smaller(room, larger(share, room / 2)));
  if (!under.held.below(limit) && !holds_outputs_back(under)) {
    world_.fail(promise::bounded, "{} fetched {} while it held {} records and {} bytes, with a limit of {} and {}",
                under.process.name, record.name, under.held.records, under.held.bytes, limit.records, limit.bytes);
  }
  if (!under.held.below(share)) world_.saw(sight::loan);
  if (under.route.lane_rate_limit.per_second > 0 || under.inherited.marks.kills.contains(record.offset) || record.kills)
    allow_parking(under, record.lane);
  record_history& added = expect(under, record);
  added.is_held = !under.parkable.contains(record.lane);
  if (added.is_held) under.held += least_cost(record);
  under.largest_share_bytes = std::max(under.largest_share_bytes, larger(share, limit).bytes);
  if (!under.held.below(share)) world_.saw(sight::full_share);
}

record_history& auditor::expect(assignment_history& under, const input& record) {
  record_history*& newest = under.newest_in_lane[record.lane];
  newest = &under.records.insert({record.offset, {&record, newest}}).first->second;
  for (const assignment_history* earlier = under.before_rewind; earlier != nullptr; earlier = earlier->before_rewind) {
    const auto known = earlier->records.find(record.offset);
    if (known == earlier->records.end()) continue;
    if (earlier->parkable.contains(record.lane)) allow_parking(under, record.lane);
    newest->calls = known->second.calls;
    newest->free_calls = known->second.free_calls;
    newest->rejected = known->second.rejected;
    newest->last_call_at = known->second.last_call_at;
    break;
  }
  inherit_wait(under, *newest);
  return *newest;
}

void auditor::commit_ordered(assignment_history& under, const core::progress& claim) {
  const std::string& who = under.process.name;
  if (under.now == assignment_history::phase::fenced) {
    world_.fail(promise::told_at_once, "{} tried to commit {} under an assignment that is fenced", who, under.log.name);
  }
  if (claim == under.claimed) return;
  check_claimed_evidence(under, claim.marks);
  world_.saw(sight::commit);
  if (!claim.finished.empty()) world_.saw(sight::commit_with_ranges);
  if (claim.parked) world_.saw(sight::commit_with_parked_lanes);
  check_claimed_waits(under, claim);
  if (claim.end() > under.log.kept.end) {
    world_.fail(promise::no_loss, "{} commits beyond the end of {}", who, under.log.name);
  }

  if (!under.shape.keeps_outside_kafka()) check_claimed_records(under, claim);
  under.claimed = claim;
}

void auditor::check_claimed_records(assignment_history& under, const core::progress& claim) {
  const std::string& who = under.process.name;
  const auto& inputs = under.log.records;
  for (auto next = inputs.lower_bound(std::min(claim.next, under.claimed.next)); next != inputs.end(); ++next) {
    const auto& [offset, each] = *next;
    const bool claimed = covers(claim, each);
    if (claimed == covers(under.claimed, each)) continue;
    const auto known = under.records.find(offset);
    if (known == under.records.end() ? each.compacted : under.may_have_lost(known->second)) continue;
    if (!claimed) {
      world_.fail(promise::clean_handover, "{} forgets that {} is finished, in the commit {}", who, each.name,
                  core::to_metadata(claim));
    } else if (known == under.records.end()) {
      world_.fail(promise::no_loss, "{} commits {}, which it has not fetched", who, each.name);
    } else {
      check_claimed_record(under, known->second, claim);
    }
  }
}

void auditor::check_claimed_record(const assignment_history& under, record_history& record,
                                   const core::progress& claim) {
  const std::string& who = under.process.name;
  const std::string& name = record.what->name;
  if (!record.complete()) {
    world_.fail(promise::no_loss, "{} commits {} before {}", who, name,
                record.done ? "its outputs are acknowledged" : "it has succeeded or its dead letter is acknowledged");
  }
  if (const record_history* earlier = under.before(record); earlier != nullptr && !covers(claim, *earlier->what)) {
    world_.fail(promise::no_loss, "{} commits {} before {} of its lane", who, name, earlier->what->name);
  }

  for (const destination where : {destination::topic, destination::sink}) {
    const auto written = [where](record_history& each) {
      return each.dead_lettered ? 0 : each.output(where).last_copy;
    };
    if (written(record) == 0) continue;
    record_history* earlier = record.previous;
    while (earlier != nullptr && written(*earlier) == 0) earlier = earlier->previous;
    if (earlier != nullptr && written(*earlier) > written(record)) {
      world_.fail(promise::order, "{} wrote the last copy of the output of {} to the {} after that of {}", who,
                  earlier->what->name, where == destination::topic ? "topic" : "sink", name);
    }
  }
}

void auditor::store_opened(const topic_partition& source, const process_history& opener) {
  for (const process_history& process : processes_) {
    for (assignment_history* each : process.assignments) {
      if (each->log.source == source && (&process != &opener || each->has_actor)) each->was_set_back = true;
    }
  }
}

// A release within the drain time means that Troupe saw every call and output end and its commit succeed.
void auditor::released(assignment_history& under) {
  const process_history& owner = under.process;
  if (!under.leaving_since || owner.had_broken_actor || under.was_set_back) return;
  const auto drain_time = world_.plan.tuning.drain_timeout - 1ms;  // A failing root rounds its own down.
  if (world_.now() - *under.leaving_since >= drain_time) return world_.saw(sight::late_handover);
  world_.saw(sight::clean_handover);

  for (const call_history* each : owner.running) {
    if (&each->assignment != &under || each->abandoned()) continue;
    world_.fail(promise::clean_handover, "{} let {} go within the drain time, while {} was still running", owner.name,
                under.log.name, each->record.what->name);
  }
  // A consumer may have begun to fail before a pause, and then has no time left.
  if (under.stored.open && !(owner.was_paused && owner.expelled())) {
    world_.fail(promise::clean_handover, "{} let {} go within the drain time, and left it marked open", owner.name,
                under.log.name);
  }
  // A call that was overdue has failed, even if it then answered `done`.
  if (under.had_overdue_call || owner.was_paused || under.shape.keeps == storage::inbox) return;
  check_waits_are_stored(under);
  const core::progress stored = under.log.stored();
  for (const auto& [offset, record] : under.records) {
    if ((!record.done && !record.dead_lettered) || covers(stored, *record.what) || record.what->compacted) continue;
    world_.fail(promise::clean_handover, "{} let {} go within the drain time, without a commit of {}", owner.name,
                under.log.name, record.what->name);
  }
}

void auditor::update(assignment_history& under, record_history& record, bool& change) {
  change = true;
  if (record.complete() && std::exchange(record.is_held, false)) under.held -= least_cost(*record.what);
}

}  // namespace troupe::seeded
