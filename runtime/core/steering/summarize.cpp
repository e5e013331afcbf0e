#include "core/steering/summarize.hpp"

#include <algorithm>

#include "core/attempt/outputs.hpp"

namespace troupe::core {

route_summary summarize(const route_plan& route, const snapshot& own) {
  const detail::subscription& topics = route.spec->topics;
  route_summary summary{route.name, topics.regex ? std::vector{*topics.regex} : topics.names, route.has_inbox()};
  if (route.entity) summary.names.push_back(route.entity->spec->name);
  if (const auto shown = std::ranges::find(own.routes, route.name, &route_snapshot::name); shown != own.routes.end()) {
    summary.finished = shown->finished;
    summary.in_flight = shown->in_flight;
  }
  for (const partition_snapshot& each : own.partitions) {
    if (each.route == route.name) summary.partitions.push_back({each.source, each.next_offset, each.lag, each.blocked});
  }
  return summary;
}

std::vector<std::string> trouble_in(const snapshot& own) {
  std::vector<std::string> words;
  const auto note = [&](bool applies, const char* word) {
    if (applies) words.emplace_back(word);
  };
  const auto any_route = [&](auto test) { return std::ranges::any_of(own.routes, test); };
  note(!own.live.ok, "not_live");
  note(!own.ready.ok, "not_ready");
  note(std::ranges::any_of(own.partitions, &partition_snapshot::blocked), "blocked");
  note(any_route(&route_snapshot::halted), "halted");
  note(any_route([](const route_snapshot& each) { return each.breaker != breaker_state::closed; }), "breaker_open");
  note(any_route([](const route_snapshot& each) { return each.suspects > 0; }), "failing");
  note(std::ranges::any_of(own.partitions, &partition_snapshot::quarantined), "quarantine");
  return words;
}

const route_plan* route_named_by(const group_order& order, const consumer_plan& plan) {
  if (!order.partition) {
    const auto found = std::ranges::find_if(plan.routes, [&](const route_plan& route) {
      return route.name == order.route || route.spec->topics.regex == order.route;
    });
    if (found != plan.routes.end()) return &*found;
  }
  // A pattern is matched by recursion, which a very long name would overflow.
  const bool may_be_topic = order.route.size() <= longest_topic_name;
  if (const auto index = may_be_topic ? plan.route_of(order.route) : std::nullopt) return &plan.routes[*index];
  return order.partition ? nullptr : plan.find_entity(order.route);
}

}  // namespace troupe::core
