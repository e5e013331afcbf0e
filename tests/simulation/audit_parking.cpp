// The checks of parked lanes, and of waits that outlast an owner.
#include <algorithm>
#include <utility>

#include "simulation/auditor.hpp"

namespace troupe::seeded {

void auditor::retry_put_off(const call_history& ended, milliseconds wait) {
  allow_parking(ended.assignment, ended.record.what->lane);
  // Otherwise the answer may not reach its partition.
  if (world_.plan.gentle && !ended.stop.stop_requested() && !ended.late) {
    ended.record.not_before = world_.time_of_day() + wait;
  }
}

// They come before any that the fetch will bring of their lanes.
void auditor::expect_parked(assignment_history& under) {
  for (const auto& [offset, each] : under.log.records) {
    if (!parks(under.inherited, each)) continue;
    world_.saw(sight::inherited_parked_record);
    under.largest_share_bytes = world_.plan.share(1).bytes;  // It may run before any fetch has told its share.
    allow_parking(under, each.lane);
    expect(under, each);
  }
}

void auditor::inherit_wait(assignment_history& under, record_history& record) {
  const auto found = std::ranges::find(under.inherited.waits, record.what->offset, &core::record_wait::offset);
  if (found == under.inherited.waits.end()) return;
  world_.saw(sight::inherited_wait);
  allow_parking(under, record.what->lane);
  record.calls = std::max(record.calls, record.free_calls + found->attempts);
  // A rewind keeps the exact time, which the commit has rounded up.
  if (found->due && under.before_rewind == nullptr) record.not_before = *found->due;
}

void auditor::allow_parking(assignment_history& under, std::size_t lane) {
  if (!under.parkable.insert(lane).second) return;
  for (auto& [offset, each] : under.records) {
    if (each.what->lane == lane && std::exchange(each.is_held, false)) under.held -= least_cost(*each.what);
  }
}

void auditor::check_claimed_waits(const assignment_history& under, const core::progress& claim) {
  for (const core::record_wait& each : claim.waits) {
    const auto known = under.records.find(each.offset);
    if (known == under.records.end() || under.process.was_paused || each.attempts <= known->second.calls) continue;
    world_.fail(promise::dead_letters, "{} commits {} attempts for {}, which has had {} calls", under.process.name,
                each.attempts, known->second.what->name, known->second.calls);
  }
}

void auditor::check_waits_are_stored(const assignment_history& under) {
  const core::progress stored = under.log.stored();
  for (const auto& [offset, record] : under.records) {
    if (record.not_before <= world_.time_of_day() || record.what->compacted || covers(stored, *record.what)) continue;
    const auto found = std::ranges::find(stored.waits, offset, &core::record_wait::offset);
    if (found != stored.waits.end() && found->due >= record.not_before) continue;
    world_.fail(promise::never_early, "{} let {} go within the drain time, without a commit of when {} is due",
                under.process.name, under.log.name, record.what->name);
  }
}

}  // namespace troupe::seeded
