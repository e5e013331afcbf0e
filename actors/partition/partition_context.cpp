#include "actors/partition/partition_context.hpp"

namespace troupe::core {
namespace {

// Several records of a lane can run in one call only if each can see the state that the one before left.
bool takes_heads_only(const route_plan& route) {
  return route.kind() == detail::call_kind::async || (route.kind() == detail::call_kind::batch && route.has_state());
}

}  // namespace

partition_context::partition_context(const plan_ptr& whole, const topic_partition& name, const partition_start& given)
    : plan{*whole},
      route{plan.routes[plan.route_of(name.topic).value()]},
      source{std::make_shared<const topic_partition>(name)},
      tier{plan.tier_of(name.topic)},
      state_id{given.loaded.state_id},
      environment{std::make_shared<const call_environment>(call_environment{
          whole, route, tier ? std::nullopt : std::optional{given.log.value_or(log_id{}).topic}, given.loaded.values})},
      records{given.loaded.resume ? given.loaded.resume : given.committed, takes_heads_only(route)} {
  if (route.options().lane_rate_limit.per_second > 0) records.limit_lanes(route.options().lane_rate_limit);
}

}  // namespace troupe::core
