#include "command/steer/report.hpp"

#include <fmt/format.h>

#include "command/common/table.hpp"
#include "command/common/text.hpp"
#include "core/messages/ports.hpp"

namespace troupe::steer {
namespace {

using command::escaped;

std::string orders_in_force(const core::control_log& log, const roll_call& roll) {
  const auto find_route = [&](const core::group_order& order) {
    const core::route_summary* route = roll.route_for(order);
    return route != nullptr ? route->name : std::string{};
  };
  command::table rows{{{"IN FORCE"}, {"BY"}, {"SINCE"}, {"NOTES"}}};
  for (const auto& [order, route] : log.standing(find_route)) {
    const bool is_stray = route.empty() && !roll.heard.empty();
    rows.add({escaped(core::describe(order)), escaped(order.by), command::time_text(order.at),
              is_stray ? "no member has this route now" : ""});
  }
  const std::string text = rows.text();
  return text.empty() ? "No order is in force.\n" : text;
}

std::string members_of(const roll_call& roll) {
  command::table rows{
      {{"MEMBER"}, {"OBEYS"}, {"LAG", true}, {"IN FLIGHT", true}, {"SHARE"}, {"TROUBLE"}, {"PARTITIONS"}}};
  for (const core::member_summary& each : roll.heard) {
    std::uint64_t in_flight = 0;
    std::vector<std::string> shares;
    for (const core::route_summary& route : each.routes) {
      in_flight += route.in_flight;
      if (route.limit > 0)
        shares.push_back(fmt::format("{} of {}/s", command::rate_text(route.share), command::rate_text(route.limit)));
    }
    rows.add({escaped(each.name), each.obeyed >= roll.wanted ? "yes" : "not yet", command::number_cell(each.lag()),
              std::to_string(in_flight), fmt::to_string(fmt::join(shares, ", ")),
              escaped(fmt::to_string(fmt::join(each.trouble, ", "))), escaped(core::to_string(each.partitions()))});
  }
  for (const kafka::group_member& each : roll.silent) {
    rows.add({escaped(fmt::format("{} at {}", each.instance_id.value_or(each.id), each.host)), "no answer", "-", "-",
              "", "", escaped(core::to_string(each.assigned))});
  }
  return rows.text();
}

}  // namespace

std::string as_text(const std::string& group, const core::control_log& log, const roll_call& roll) {
  const std::string members = members_of(roll);
  const std::string count = roll.members == 0
                                ? "no member is running; each obeys when it starts"
                                : fmt::format("obeyed by {} of {}", roll.obeying(),
                                              command::counted(static_cast<std::int64_t>(roll.members), "member"));
  return fmt::format("{}\n{}{}group {}: {}\n", orders_in_force(log, roll), members, members.empty() ? "" : "\n",
                     escaped(group), count);
}

}  // namespace troupe::steer
