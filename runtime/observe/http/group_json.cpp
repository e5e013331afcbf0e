#include "observe/http/group_json.hpp"

#include <array>
#include <nlohmann/json.hpp>

namespace troupe::observe {
namespace {

using nlohmann::ordered_json;

ordered_json count_or_null(std::optional<std::int64_t> number) { return number ? ordered_json(*number) : nullptr; }

ordered_json order_as_json(const core::standing_order& each, const text_cleaner& clean) {
  const core::group_order& order = each.order;
  return {{"order", order.what == core::group_order::kind::limit ? "limit" : "pause"},
          {"name", clean(order.route)},
          {"route", each.route.empty() ? ordered_json{} : ordered_json(clean(each.route))},
          {"partition", count_or_null(order.partition)},
          {"per_second", order.rate.per_second},
          {"burst", order.rate.burst},
          {"by", clean(order.by)},
          {"at_ms", order.at.time_since_epoch().count()}};
}

ordered_json member_as_json(const core::group_view::member& member, const text_cleaner& clean) {
  const core::member_summary& summary = member.summary;
  ordered_json trouble = ordered_json::array();
  ordered_json routes = ordered_json::array();
  ordered_json partitions = ordered_json::array();
  for (const std::string& each : summary.trouble) trouble.push_back(clean(each));
  for (const core::route_summary& route : summary.routes) {
    routes.push_back({{"name", clean(route.name)},
                      {"limit", route.limit},
                      {"share", route.share},
                      {"finished", route.finished},
                      {"in_flight", route.in_flight}});
    for (const core::partition_summary& each : route.partitions) {
      partitions.push_back({{"topic", clean(each.source.topic)},
                            {"partition", each.source.partition},
                            {"next_offset", count_or_null(each.next)},
                            {"lag", count_or_null(each.lag)},
                            {"blocked", each.blocked}});
    }
  }
  return {{"id", clean(summary.id)},
          {"name", clean(summary.name)},
          {"live", member.is_live},
          {"silent_ms", member.silent_for.count()},
          {"obeys", member.obeys},
          {"trouble", trouble},
          {"lag", count_or_null(summary.lag())},
          {"routes", routes},
          {"partitions", partitions}};
}

}  // namespace

ordered_json group_as_json(const core::group_view& group, const text_cleaner& clean) {
  constexpr std::array states{"unknown", "missing", "unavailable", "reading", "following"};
  ordered_json orders = ordered_json::array();
  ordered_json members = ordered_json::array();
  for (const core::standing_order& each : group.orders) orders.push_back(order_as_json(each, clean));
  for (const core::group_view::member& each : group.members) members.push_back(member_as_json(each, clean));
  return {{"topic", clean(group.topic)},
          {"state", states.at(static_cast<std::size_t>(group.access))},
          {"can_steer", group.can_steer},
          {"problem", clean(group.problem)},
          {"ignored_records", group.ignored_records},
          {"member", group.own_id},
          {"orders", orders},
          {"members", members}};
}

}  // namespace troupe::observe
