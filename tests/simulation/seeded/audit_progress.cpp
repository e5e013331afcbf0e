// What must be committed once the faults have stopped.
#include <set>

#include "simulation/seeded/auditor.hpp"

namespace troupe::seeded {
namespace {

// More than a record's key and headers take.
constexpr core::load envelope{0, 64};

std::optional<std::string> first_uncommitted(const world& all, const partition_log& log) {
  const core::progress stored = log.stored();
  // A quarter of its share is a partition's own, whatever the others hold.
  const core::load sure_room = all.plan.share(static_cast<std::size_t>(all.plan.routes[log.route].partitions)) / 4;
  std::set<std::size_t> stuck_lanes;
  core::load waiting;
  for (const input& each : log.records) {
    if (covers(stored, each.offset)) continue;
    if (each.stuck && all.obstacles_stand) stuck_lanes.insert(each.lane);
    if (stuck_lanes.contains(each.lane)) {
      waiting += least_cost(each) + envelope;
      if (!waiting.below(sure_room)) break;
    } else if (!each.compacted) {
      return each.name;
    }
  }
  if (stuck_lanes.empty() && stored.next != log.end) return fmt::format("the end of {}", log.name);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> first_uncommitted(const world& all, const broker& logs) {
  for (const partition_log& log : logs.partitions) {
    if (log.route == 0 && all.plan.first_output_topic_stuck && all.obstacles_stand) continue;
    if (std::optional<std::string> found = first_uncommitted(all, log)) return found;
  }
  return std::nullopt;
}

}  // namespace troupe::seeded
