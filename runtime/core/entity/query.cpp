#include "core/entity/query.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/base/partitioner.hpp"
#include "core/formats/stored_formats.hpp"
#include "core/state/open_states.hpp"

namespace troupe::core {
namespace {

struct local_row {
  std::optional<std::string> value;
  std::int64_t next;  // The changelog may have newer ones from here on.
};

std::optional<local_row> read_locally(const consumer_plan& plan, const topic_partition& source,
                                      const std::string& key) {
  const std::shared_ptr<partition_state> state = plan.states->find(source);
  if (!state) return std::nullopt;
  try {
    auto [value, checkpoint] = state->get_stored(key);
    return local_row{std::move(value), checkpoint.empty() ? 0 : unpack_changelog_checkpoint(checkpoint).next};
  } catch (const std::runtime_error&) {
    return std::nullopt;  // The partition is leaving, or its store has failed.
  }
}

}  // namespace

void allow_queries(const plan_ptr& plan) {
  for (const route_plan& route : plan->routes) {
    if (!route.entity) continue;
    const std::lock_guard lock{route.entity->spec->mutex};
    route.entity->spec->running = plan;
  }
}

query_result<std::string> query(const consumer_plan& plan, const route_plan& route, std::string_view id) {
  const mailbox_topic& mailbox = route.entity->mailbox;
  const std::int32_t partition = partition_of(id, mailbox.partitions);
  const std::string key = entity_key(id);
  const std::optional<local_row> local = read_locally(plan, {mailbox.name, partition}, key);
  last_change row;
  try {
    row = plan.entities->search({plan.own_topics.changelog(mailbox.name), partition}, key, local ? local->next : 0);
  } catch (const std::runtime_error& error) {
    if (!local) throw;
    row.may_be_stale = std::string{"this is from the member's own disk, since it "} + error.what();
  }
  if (!row.is_found && local) row.value = local->value;
  return result_of(std::move(row));
}

query_result<std::string> result_of(last_change row) {
  entity_row stored = row.value ? unpack_entity(*row.value) : entity_row{};
  query_result<std::string> result{std::move(stored.state), {}, std::move(row.may_be_stale)};
  for (stored_timer& each : stored.timers) {
    if (!each.id.name.empty()) result.timers.push_back({std::move(each.id.name), each.id.time, each.message_name});
  }
  std::ranges::stable_sort(result.timers, {}, &pending_timer::due);
  return result;
}

}  // namespace troupe::core

troupe::query_result<std::string> troupe::detail::entity_spec::query(std::string_view id) {
  std::unique_lock lock{mutex};
  const core::plan_ptr plan = running.lock();
  lock.unlock();
  if (!plan) throw std::logic_error{"troupe: a query needs a consumer or a harness that has started"};
  return core::query(*plan, *plan->find_entity(name), id);
}
