// The checks of what must happen at once, or in time.
#include <algorithm>
#include <utility>

#include "simulation/auditor.hpp"

namespace troupe::seeded {

using phase = assignment_history::phase;

process_history& auditor::process_started(std::string name) {
  processes_.push_back({std::move(name)});
  return processes_.back();
}

void auditor::membership_proven(process_history& member, time_point time) {
  member.proven_at = std::max(member.proven_at, time);
  for (assignment_history* each : member.assignments) each->lease_lapsed = false;
}

void auditor::process_rests(process_history& resting) {
  if (resting.must_end_by && world_.now() > *resting.must_end_by) {
    world_.fail(promise::always_stops, "{} is still running when its shutdown timeout has passed", resting.name);
  }
  for (assignment_history* each : resting.assignments) check_resting_assignment(*each);
  std::erase_if(resting.assignments, [](const assignment_history* each) { return each->now == phase::fenced; });

  if (resting.restarting()) return;
  for (const call_history* each : resting.running) {
    if (each->stop.stop_requested()) continue;
    const std::string& name = each->record.what->name;
    if (each->assignment.now == phase::fenced) {
      world_.fail(promise::told_at_once, "{} no longer owns {}, and has not asked its call to stop", resting.name,
                  name);
    } else if (each->assignment.lease_lapsed) {
      world_.fail(promise::lease, "the lease of {} has lapsed, and it has not asked {} to stop", resting.name, name);
    }
  }
}

void auditor::check_resting_assignment(assignment_history& under) {
  if (under.now == phase::ended) under.now = phase::fenced;
  if (under.now == phase::fenced) return;
  const process_history& owner = under.process;
  const core::tuning& limits = world_.plan.tuning;

  if (world_.now() >= owner.proven_at + limits.lease && !std::exchange(under.lease_lapsed, true)) {
    world_.saw(sight::lapsed_lease);
  }
  const std::int64_t fetched_to = std::max(under.position, under.inherited.parked ? under.inherited.end() : 0);
  if (under.claimed.next >= fetched_to && under.charged != core::load{} && !owner.restarting() &&
      !holds_outputs_back(under)) {
    world_.fail(promise::bounded,
                "{} has finished all that it fetched of {}, yet keeps credit for {} records, {} bytes", owner.name,
                under.log.name, under.charged.records, under.charged.bytes);
  }
  const auto longest_revoke = limits.drain_timeout + limits.interrupt_grace() + core::tuning::revoke_commit_timeout;
  if (under.leaving_since && world_.now() > *under.leaving_since + longest_revoke && !owner.must_end_by &&
      !owner.was_paused && !owner.had_broken_actor) {
    world_.fail(promise::always_stops, "{} has not let {} go within its drain and commit times", owner.name,
                under.log.name);
  }
}

void auditor::process_died(process_history& dead) {
  for (assignment_history* each : std::exchange(dead.assignments, {})) each->now = phase::fenced;
  dead.running.clear();
}

}  // namespace troupe::seeded
