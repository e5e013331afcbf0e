#include "core/steering/control_log.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <tuple>

namespace troupe::core {

control_log::applied control_log::apply(const control_record& record, time_point now) {
  const bool is_order = record.partition == orders_partition;
  if (is_order) next_order_ = record.offset + 1;
  if (!record.value) {
    is_order ? orders_.erase(record.key) : members_.erase(record.key);
    return {};
  }
  try {
    if (is_order) {
      const group_order order = read_order(record);
      orders_.insert_or_assign(record.key, stored_order{order, record.offset});
      return {order};
    }
    members_.insert_or_assign(record.key, heard_member{read_summary(record), now});
    return {};
  } catch (const std::runtime_error& damage) {
    return {.problem = fmt::format("the record at offset {} of partition {} is ignored, since {}", record.offset,
                                   record.partition, damage.what())};
  }
}

void control_log::forget_members(time_point time) {
  std::erase_if(members_, [time](const auto& each) { return each.second.at < time; });
}

std::vector<standing_order> control_log::standing(const route_finder& find_route) const {
  using kind = group_order::kind;
  using subject = std::tuple<bool, std::string, std::optional<std::int32_t>>;
  std::map<subject, std::int64_t> latest;
  std::map<std::int64_t, standing_order> by_offset;
  for (const auto& [key, stored] : orders_) {
    const group_order& order = stored.order;
    if (order.route.empty()) continue;
    std::string route = find_route(order);
    const subject about{order.what == kind::limit, order.partition || route.empty() ? order.route : route,
                        order.partition};
    const auto [known, is_first] = latest.try_emplace(about, stored.offset);
    if (known->second > stored.offset) continue;
    if (!is_first) by_offset.erase(std::exchange(known->second, stored.offset));
    if (order.what == kind::pause || order.rate.per_second > 0) by_offset.insert({stored.offset, {order, route}});
  }
  std::vector<standing_order> all;
  for (auto& [offset, each] : by_offset) all.push_back(std::move(each));
  return all;
}

std::optional<group_order> control_log::leave() const {
  for (const auto& [key, stored] : orders_) {
    if (stored.order.what == group_order::kind::leave) return stored.order;
  }
  return std::nullopt;
}

}  // namespace troupe::core
