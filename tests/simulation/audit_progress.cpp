// What must be committed once the faults have stopped.
#include <algorithm>
#include <set>

#include "simulation/auditor.hpp"

namespace troupe::seeded {
namespace {

// More than a record's key and headers take.
constexpr core::load envelope{0, 100};
constexpr core::load envelope_of_a_copy{0, 1'000};

std::optional<std::string> first_uncommitted(const world& all, const partition_log& log) {
  const core::progress stored = log.stored();
  // A quarter of its share is a partition's own, whatever the others hold.
  const core::load sure_room = all.plan.share(all.plan.routes[log.route].all_partitions()) / 4;
  const auto holds_its_lane = [&](const input& each) {
    const auto kills = stored.marks.kills.find(each.offset);
    return all.plan.routes[log.route].options.on_exhausted == on_exhausted::hold_lane &&
           kills != stored.marks.kills.end() && kills->second >= all.plan.kills_for_verdict();
  };
  const bool can_park = log.tier == 0 && all.plan.routes[log.route].options.ordering == ordering::key;
  const bool heads_vanish =
      std::ranges::any_of(log.records, [](const auto& each) { return each.second.stuck && each.second.compacted; });
  std::set<std::size_t> stuck_lanes;
  core::load waiting;
  for (const auto& [offset, each] : log.records) {
    if (covers(stored, each)) continue;
    const bool is_head =
        ((each.stuck && all.obstacles_stand) || holds_its_lane(each)) && stuck_lanes.insert(each.lane).second;
    if (stuck_lanes.contains(each.lane)) {
      // A parked lane keeps its head in memory, and lanes are parked before their followers take half of the room.
      const core::load cost = least_cost(each) + (log.tier > 0 ? envelope_of_a_copy : envelope);
      waiting += !can_park ? cost : is_head || heads_vanish ? cost * 2 : core::load{};
      if (!waiting.below(sure_room)) break;
    } else if (!each.compacted) {
      return each.name;
    }
  }
  if (stuck_lanes.empty() && stored.next != log.kept.end) return fmt::format("the end of {}", log.name);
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
