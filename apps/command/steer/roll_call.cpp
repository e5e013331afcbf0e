#include "command/steer/roll_call.hpp"

#include <algorithm>
#include <set>

namespace troupe::steer {

std::size_t roll_call::obeying() const {
  const auto obeys = [this](const core::member_summary& each) { return each.obeyed >= wanted; };
  return static_cast<std::size_t>(std::ranges::count_if(heard, obeys));
}

const core::route_summary* roll_call::route_for(const core::group_order& order) const {
  for (const core::member_summary& each : heard) {
    if (const core::route_summary* route = each.route_for(order)) return route;
  }
  return nullptr;
}

roll_call call_roll(const kafka::group_description& group, const core::control_log& log) {
  roll_call found{.wanted = log.next_order()};
  std::set<topic_partition> reported;
  for (const auto& [key, member] : log.members()) {
    found.heard.push_back(member.summary);
    for (topic_partition& each : member.summary.partitions()) reported.insert(std::move(each));
  }
  std::ranges::stable_sort(found.heard, {}, &core::member_summary::name);
  for (const kafka::group_member& member : group.members) {
    const auto is_reported = [&](const topic_partition& each) { return reported.contains(each); };
    if (!member.assigned.empty() && std::ranges::none_of(member.assigned, is_reported)) found.silent.push_back(member);
  }
  found.members = std::max(group.members.size(), found.heard.size() + found.silent.size());
  return found;
}

}  // namespace troupe::steer
