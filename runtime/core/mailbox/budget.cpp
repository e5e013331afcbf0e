#include "core/mailbox/budget.hpp"

#include <algorithm>

namespace troupe::core {

load share_of_a_route(const tuning& limits, std::size_t routes) {
  return load{static_cast<std::int64_t>(limits.budget_records), static_cast<std::int64_t>(limits.budget_bytes / 2)} /
         static_cast<std::int64_t>(routes);
}

budget::budget(const tuning& limits, std::size_t routes)
    : route_limit_{share_of_a_route(limits, routes)}, routes_(routes) {}

void budget::open(actor_id partition, std::size_t route, bool head_only) {
  partitions_[partition] = {route, head_only, {}};
  ++routes_[route].partitions;
}

void budget::close(actor_id partition) {
  const auto closed = partitions_.extract(partition);
  if (!closed) return;
  route_account& route = routes_[closed.mapped().route];
  --route.partitions;
  route.held -= closed.mapped().held;
}

void budget::charge(actor_id partition, const load& change) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end()) return;
  found->second.held += change;
  routes_[found->second.route].held += change;
}

load budget::share(actor_id partition) const {
  const partition_account& account = partitions_.at(partition);
  const load equal = route_limit_ / routes_[account.route].partitions;
  if (!account.head_only) return equal;
  return {std::min(equal.records, head_of_a_partition.records), std::min(equal.bytes, head_of_a_partition.bytes)};
}

load budget::credit(actor_id partition) const {
  const partition_account& account = partitions_.at(partition);
  // Others may still hold the larger shares that they had before this one came. A quarter is its own regardless.
  const bool route_has_room = routes_[account.route].held.below(route_limit_);
  const load limit = share(partition) / (route_has_room ? 1 : 4);
  return account.held.below(limit) ? limit - account.held : load{};
}

load budget::held() const {
  load total;
  for (const route_account& route : routes_) total += route.held;
  return total;
}

}  // namespace troupe::core
