// The checks of handler calls.
#include <algorithm>
#include <array>
#include <utility>

#include "simulation/auditor.hpp"

namespace troupe::seeded {
namespace {

// No call in the simulation emits more.
constexpr std::int64_t largest_output_bytes = 1'000;

// A lane may be parked after its head's fourth failure, and a call that never starts can be one.
constexpr int calls_until_parkable = 3;

// Calls stop starting at half of the share, and the hand-off that each actor has by then may add as much again.
// Completions and batches cannot end early.
std::int64_t most_unacknowledged_bytes(const assignment_history& under, const route_shape& route) {
  return (under.route.concurrency + 1) * (under.largest_share_bytes / 2 + largest_output_bytes) +
         (route.kind == detail::call_kind::single ? 0 : route.width() * largest_output_bytes);
}

bool has_next_tier(const assignment_history& under) { return under.log.tier < under.route.retry_topics.size(); }

// Those that it gets in this topic.
bool may_have_used_its_attempts(const assignment_history& under, const record_history& record) {
  const int failures = record.calls - (under.process.was_paused ? 0 : record.free_calls);
  return failures >= (under.log.tier > 0 ? 1 : under.route.retry.attempts);
}

}  // namespace

record_history* auditor::record_to_run(assignment_history& under, std::int64_t offset) {
  const std::string& who = under.process.name;
  const auto known = under.records.find(offset);
  if (known == under.records.end()) {
    world_.fail(promise::clean_handover, "{} runs {}@{}, which an earlier owner committed", who, under.log.name,
                offset);
    return nullptr;
  }
  record_history& record = known->second;
  if (nothing_excuses_repeats() && ever_done_.contains(record.what)) {
    world_.fail(promise::clean_handover, "{} repeats {}, though nothing was lost, killed or slow", who,
                record.what->name);
  }
  if (world_.now() < record.what->due || world_.time_of_day() < record.not_before) {
    world_.fail(promise::never_early, "{} runs {} before it is due", who, record.what->name);
  }
  // An inbox skips repeats, and takes back a whole transaction's calls. The order of its rows is checked instead.
  if (under.shape.keeps != storage::inbox) check_lane_order(under, record);
  return &record;
}

call_history* auditor::begin_call(assignment_history& under, record_history& record, std::stop_token stop,
                                  std::function<bool()> abandoned) {
  ++record.calls;
  record.last_call_at = world_.now();
  under.unacknowledged_bytes -= std::exchange(record.unacknowledged_bytes, 0);  // Its last call did not count.
  calls_.push_back({calls_.size(), under, record, world_.now(), std::move(stop), std::move(abandoned)});
  return under.process.running.emplace_back(&calls_.back());
}

// The whole batch may yet be void, so this overtakes nothing.
call_history* auditor::call_continued(const call_history& first, std::int64_t offset) {
  record_history* const record = record_to_run(first.assignment, offset);
  if (record == nullptr) return nullptr;
  world_.saw(sight::batched_lane);
  return begin_call(first.assignment, *record, first.stop, first.abandoned);
}

call_history* auditor::call_started(assignment_history& under, std::int64_t offset, std::stop_token stop,
                                    std::function<bool()> abandoned) {
  const process_history& owner = under.process;
  record_history* const known = record_to_run(under, offset);
  if (known == nullptr) return nullptr;
  record_history& record = *known;
  const std::string& name = record.what->name;
  world_.trace("{}: {} starts", owner.name, name);
  world_.saw(sight::call);
  if (owner.expelled()) world_.saw(sight::zombie_call);

  if (under.now == assignment_history::phase::fenced && !owner.restarting()) {
    world_.fail(promise::told_at_once, "{} starts {} under an assignment that is fenced", owner.name, name);
  }
  if (under.lease_lapsed && !owner.restarting()) {
    world_.fail(promise::lease, "{} starts {} although its lease has lapsed", owner.name, name);
  }
  if (under.shape.keeps != storage::inbox &&
      under.unacknowledged_bytes > most_unacknowledged_bytes(under, under.shape)) {
    world_.fail(promise::bounded, "{} starts {} with {} bytes of outputs unacknowledged, on a share of {}", owner.name,
                name, under.unacknowledged_bytes, under.largest_share_bytes);
  }
  check_overlap(under, record);
  check_evidence_for_call(under, record);
  if (record.previous != nullptr) record.previous->overtaken = true;
  return begin_call(under, record, std::move(stop), std::move(abandoned));
}

void auditor::call_ended(call_history& ended, outcome::kind answer, std::int64_t output_bytes) {
  assignment_history& under = ended.assignment;
  record_history& record = ended.record;
  const bool stopped = ended.stop.stop_requested();
  constexpr std::array answers{"done", "retry", "reject", "unavailable"};
  world_.trace("{}: {} ends with {}{}", under.process.name, record.what->name,
               answers.at(static_cast<std::size_t>(answer)), stopped ? ", after a stop request" : "");
  std::erase(under.process.running, &ended);

  // The deadline runs from before the call starts until its actor has the answer.
  const bool may_be_overdue = world_.now() - ended.began > under.route.deadline / 2;
  const bool failed = !stopped && (answer == outcome::kind::retry || answer == outcome::kind::reject);
  if (!failed && !may_be_overdue) ++record.free_calls;
  if (failed && answer == outcome::kind::reject) record.rejected = true;
  if (may_be_overdue || ended.abandoned()) under.had_overdue_call = true;

  ended.late = under.now == assignment_history::phase::fenced;
  ended.succeeded = answer == outcome::kind::done;
  if (record.calls >= calls_until_parkable) allow_parking(under, record.what->lane);
  if (!ended.succeeded) return;
  ended.assignment.process.routes_with_a_success.insert(ended.assignment.log.route);
  if (ended.late) return world_.saw(sight::late_result);
  update(under, record, record.done);
  record.first_done_at = std::min(record.first_done_at, world_.now());
  if (world_.plan.gentle) ever_done_.insert(record.what);
  if (!may_be_overdue && !ended.abandoned()) {
    under.unacknowledged_bytes += output_bytes - std::exchange(record.unacknowledged_bytes, output_bytes);
  }
}

void auditor::check_lane_order(const assignment_history& under, const record_history& record) {
  const std::string& who = under.process.name;
  if (record.overtaken) {
    world_.fail(promise::order, "{} runs {} after a later record of its lane", who, record.what->name);
  }
  const record_history* earlier = under.before(record);
  if (earlier != nullptr && !earlier->done && !may_be_exhausted(under, *earlier) &&
      !may_be_postponed(under, *earlier) &&
      !(is_convicted(under, *earlier) && under.route.on_exhausted == on_exhausted::dead_letter)) {
    world_.fail(promise::order, "{} runs {} before {} of its lane is handled", who, record.what->name,
                earlier->what->name);
  }
}

// The manual allows two overlaps: with an abandoned call, and with one whose partition has moved.
void auditor::check_overlap(const assignment_history& under, const record_history& record) {
  for (const process_history& process : processes_) {
    for (const call_history* other : process.running) {
      if (&other->assignment.log != &under.log || other->record.what->lane != record.what->lane) continue;
      if (&other->assignment != &under && (has_moved(other->assignment) || has_moved(under))) continue;
      if (other->abandoned() && other->stop.stop_requested()) {
        world_.saw(sight::abandoned_overlap);
        continue;
      }
      world_.fail(promise::order, "{} starts {} while {} runs {} of the same lane{}", under.process.name,
                  record.what->name, process.name, other->record.what->name,
                  other->stop.stop_requested() ? "" : ", which it has not asked to stop");
    }
  }
}

bool auditor::may_have_been_set_aside(const partition_log& log, std::int64_t offset) const {
  return std::ranges::any_of(assignments_, [&](const assignment_history& under) {
    const auto known = under.records.find(offset);
    if (&under.log != &log || known == under.records.end()) return false;
    const record_history& record = known->second;
    return may_be_exhausted(under, record) || may_be_postponed(under, record) || is_convicted(under, record);
  });
}

bool auditor::may_be_exhausted(const assignment_history& under, const record_history& record) {
  return under.route.on_exhausted == on_exhausted::dead_letter &&
         (record.rejected || (!has_next_tier(under) && may_have_used_its_attempts(under, record)));
}

bool auditor::may_be_postponed(const assignment_history& under, const record_history& record) {
  return has_next_tier(under) && may_have_used_its_attempts(under, record);
}

}  // namespace troupe::seeded
