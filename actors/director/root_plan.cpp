#include "actors/director/root_plan.hpp"

#include <algorithm>

#include "actors/committer/messages.hpp"
#include "actors/coordinator/messages.hpp"
#include "actors/dispatcher/messages.hpp"
#include "actors/inbox/messages.hpp"
#include "actors/quarantine/messages.hpp"
#include "actors/sink/messages.hpp"
#include "actors/table_watcher/messages.hpp"
#include "actors/timer_keeper/messages.hpp"

namespace troupe::core {
namespace {

template <class Make, class... Args>
child_plan child(std::string name, actor_id fixed_id, Make make, Args... args) {
  return {std::move(name), [=] { return make(args...); }, fixed_id};
}

child_plan plan_pool(const plan_ptr& plan, const route_plan& route) {
  supervisor_plan pool{route.name, route.options().supervision, {}, plan->tuning.drain_timeout};
  pool.stops_in_order = false;
  if (route.options().scope == scope::per_partition) {
    pool.owner = route.dispatcher;
  } else {
    pool.children.assign(static_cast<std::size_t>(route.concurrency), handler_for_route(plan, route));
  }
  return child(route.name, route.pool.id, make_supervisor, std::move(pool));
}

// NOLINTNEXTLINE(misc-no-recursion): the plan limits the depth.
child_plan plan_branch(const plan_ptr& plan, const branch_plan& branch) {
  using kind = branch_plan::child::kind;
  supervisor_plan own{branch.name, branch.policy, {}, plan->tuning.drain_timeout};
  own.starts_in_order = branch.policy.strategy != strategy::one_for_one;
  for (const auto [what, index] : branch.children) {
    own.children.push_back(what == kind::route  ? plan_pool(plan, plan->routes[index])
                           : what == kind::sink ? handler_for_sink(plan, plan->sinks[index])
                                                : plan_branch(plan, plan->branches[index]));
  }
  return child(branch.name, actor_id::nobody, make_supervisor, std::move(own));
}

}  // namespace

// Queues and dispatchers stand outside the user's tree, so that no restart there loses a record or an item.
supervisor_plan plan_root(const plan_ptr& plan) {
  const duration time_to_stop = std::min<duration>(plan->tuning.drain_timeout * 3 / 2,  //
                                                   plan->tuning.time_for_actors_to_stop());
  supervisor_plan root{"root", one_for_all({.restarts = 3}), {}, time_to_stop};
  std::vector<child_plan>& children = root.children;
  children.push_back(child("the committer", registered::committer.id, make_committer, plan));
  children.push_back(child("the Kafka sink", registered::kafka_sink.id, make_kafka_sink, plan));
  children.push_back(child("the isolation arbiter", registered::isolation_arbiter.id, make_isolation_arbiter));
  for (const sink_plan& sink : plan->sinks) {
    children.push_back(child("the queue of " + sink.name, sink.queue.id, make_sink_queue, plan, std::cref(sink)));
  }
  for (const route_plan& route : plan->routes) {
    children.push_back(
        child("the dispatcher of " + route.name, route.dispatcher.id, make_dispatcher, plan, std::cref(route)));
    if (!route.has_inbox()) continue;
    children.push_back(
        child("the inbox keeper of " + route.name, route.keeper.id, make_inbox_keeper, plan, std::cref(route)));
  }
  const auto await = [&](child_plan next) { children.emplace_back(std::move(next)).is_awaited = true; };
  for (const route_plan& route : plan->routes) {
    if (!route.timer_keeper) continue;
    await(child("the timer keeper of " + route.name, route.timer_keeper.id, make_timer_keeper, plan, std::cref(route)));
  }
  if (!plan->tables.empty()) await(child("the table watcher", actor_id::nobody, make_table_watcher, plan));
  children.push_back(plan_branch(plan, plan->branches.front()));
  children.back().vital = true;
  // Last, so that it stops first, and drains while all the others still work.
  children.push_back(child("the coordinator", registered::coordinator.id, make_coordinator, plan));
  return root;
}

}  // namespace troupe::core
