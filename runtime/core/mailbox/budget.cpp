#include "core/mailbox/budget.hpp"

#include <algorithm>

namespace troupe::core {
namespace {

// A partition that gets stuck can still fill up to so many times what it held last.
constexpr std::int64_t growth_on_loan = 4;
// Any may borrow this part of its route's. By default that is one fetch's records, which would else be fetched twice.
constexpr std::int64_t first_loans = 32;

}  // namespace

load share_of_a_route(const tuning& limits, std::size_t routes) {
  return load{static_cast<std::int64_t>(limits.budget_records), static_cast<std::int64_t>(limits.budget_bytes / 2)} /
         static_cast<std::int64_t>(routes);
}

budget::budget(const tuning& limits, std::size_t routes)
    : route_limit_{share_of_a_route(limits, routes)}, routes_(routes) {}

void budget::open(actor_id partition, std::size_t route, bool head_only) {
  partitions_[partition] = {route, head_only, {}};
  ++routes_[route].partitions;
  routes_[route].taken.reset();
}

void budget::close(actor_id partition) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end()) return;
  charge(partition, load{} - found->second.held);
  route_account& route = routes_[found->second.route];
  --route.partitions;
  route.taken.reset();
  partitions_.erase(found);
}

void budget::charge(actor_id partition, const load& change) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end()) return;
  partition_account& account = found->second;
  route_account& route = routes_[account.route];
  const load before = taken_by(account);
  if (change.records < 0) account.before_release = account.held;
  account.held += change;
  account.most_records = account.held.records == 0 ? 0 : std::max(account.most_records, account.held.records);
  route.held += change;
  if (route.taken) *route.taken += taken_by(account) - before;
}

load budget::limit(actor_id partition) const {
  const partition_account& account = partitions_.at(partition);
  const load share = share_of(account);
  const load within_reach = route_limit_ - taken_in(account.route) + taken_by(account);
  const load trusted_with = larger(route_limit_ / first_loans, account.before_release * growth_on_loan);
  const load most_with_loan = smaller(within_reach / 2, trusted_with);
  const load wanted = account.head_only ? share : larger(share, most_with_loan);
  return larger(reserve_of(account), smaller(wanted, within_reach));
}

load budget::credit(actor_id partition) const {
  const load most = limit(partition);
  const load held = held_by(partition);
  return held.below(most) ? most - held : load{};
}

load budget::held() const {
  load total;
  for (const route_account& route : routes_) total += route.held;
  return total;
}

load budget::share_of(const partition_account& account) const {
  const load equal = route_limit_ / routes_[account.route].partitions;
  return account.head_only ? smaller(equal, head_of_a_partition) : equal;
}

load budget::taken_in(std::size_t route) const {
  std::optional<load>& taken = routes_[route].taken;
  if (taken) return *taken;
  load sum;
  for (const auto& [partition, account] : partitions_) sum += account.route == route ? taken_by(account) : load{};
  return taken.emplace(sum);
}

}  // namespace troupe::core
