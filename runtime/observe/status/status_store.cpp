#include "observe/status/status_store.hpp"

#include <algorithm>
#include <utility>

#include "core/base/histogram.hpp"

namespace troupe::observe {
namespace {

constexpr std::size_t most_recent = 50;
constexpr std::size_t longest_history = std::chrono::minutes{10} / core::publication_interval;

template <class Event>
void add_recent(std::vector<Event>& newest_first, Event event) {
  if (newest_first.size() == most_recent) newest_first.pop_back();
  newest_first.insert(newest_first.begin(), std::move(event));
}

entity_snapshot with_counts(entity_snapshot sum, const std::vector<partition_snapshot>& partitions) {
  sum.mailbox_lag = 0;
  for (const partition_snapshot& each : partitions) {
    if (each.route != sum.route) continue;
    sum.entities += each.entities;
    sum.timers += each.timers;
    sum.mailbox_lag = sum.mailbox_lag && each.lag ? std::optional{*sum.mailbox_lag + *each.lag} : std::nullopt;
    const std::size_t due = sum.overdue.count + each.overdue.count;
    if (each.overdue.late_by > sum.overdue.late_by) sum.overdue = each.overdue;
    sum.overdue.count = due;
  }
  return sum;
}

}  // namespace

status_store::status_store(std::string group, const core::tuning& limits, core::time_point now)
    : member_{.group = std::move(group), .rebalance_time = core::empty_histogram()},
      health_{limits.liveness_timeout, limits.shutdown_timeout, now, now},
      partitions_{limits.until_end} {}

void status_store::update(core::status_update item, moment now) {
  const std::lock_guard lock{mutex_};
  std::visit([&](auto& each) { on(std::move(each), now); }, static_cast<core::status_update::variant&>(item));
}

void status_store::update(core::group_view group) {
  const std::lock_guard lock{mutex_};
  group_ = std::move(group);
  note_what_is_awaited();
}

void status_store::begin_shutdown(core::time_point now) {
  const std::lock_guard lock{mutex_};
  health_.stopping_since = std::min(health_.stopping_since, now);
}

void status_store::end(bool failed) {
  const std::lock_guard lock{mutex_};
  health_.ended = true;
  health_.failed = failed;
}

void status_store::on(core::partition_published item, moment now) { partitions_.note(std::move(item), now.steady); }

void status_store::on(core::route_published item, moment now) {
  usage_[item.state.name] = item.usage;
  partitions_.note(std::move(item), now.steady);
}

void status_store::on(core::supervisor_published item, moment now) {
  supervisor_snapshot& state = supervisors_[item.name];
  state.name = std::move(item.name);
  if (!item.child_failure) {
    state.children = std::move(item.children);
    return;
  }
  ++state.restarts;
  state.last_error = std::move(*item.child_failure);
  state.last_error_at = now.wall;
}

void status_store::on(core::commits_published item, moment /*now*/) {
  health_.lease_held = item.lease_held;
  member_.commit_failures += item.failed ? 1 : 0;
}

void status_store::on(core::actors_pulse item, moment now) {
  member_.abandoned_threads = item.abandoned_threads;
  health_.actors_heard_at = now.steady;
  if (item.stopping) health_.stopping_since = std::min(health_.stopping_since, now.steady);
  health_.stall = partitions_.longest_stall();
  if (history_.size() == longest_history) history_.pop_front();
  const bool has_all_partitions = health_.joined && health_.opening == 0;
  history_.push_back(
      {now.wall, partitions_.total_finished(), has_all_partitions ? partitions_.total_lag(now.steady) : std::nullopt});
}

void status_store::on(core::poller_pulse item, moment now) {
  health_.poller_heard_at = now.steady;
  health_.joined = item.joined;
  health_.opening = item.opening;
  health_.last_error = std::move(item.last_error);
  member_.lost_sessions = item.lost_sessions;
  if (!item.rebalance) return;
  item.rebalance->ended_at = now.wall;
  core::count_into(member_.rebalance_time, item.rebalance->took);
  add_recent(member_.recent_rebalances, *item.rebalance);
}

void status_store::on(dead_letter_snapshot item, moment now) {
  item.at = now.wall;
  add_recent(member_.recent_dead_letters, std::move(item));
}

void status_store::on(core::entity_published item, moment /*now*/) {
  const std::string name = item.state.name;
  entities_[name] = std::move(item.state);
  note_what_is_awaited();
}

void status_store::on(table_snapshot item, moment /*now*/) {
  const std::string topic = item.topic;
  tables_[topic] = std::move(item);
  note_what_is_awaited();
}

void status_store::note_what_is_awaited() {
  health_.awaited = group_.obstacle;
  for (const auto& [name, entity] : entities_) {
    if (!entity.problem.empty()) health_.awaited = "entity " + name + ": " + entity.problem;
  }
  for (const auto& [topic, table] : tables_) {
    if (!table.age)
      health_.awaited = "loading the table " + topic + (table.problem.empty() ? "" : ": " + table.problem);
  }
}

snapshot status_store::read(core::time_point now) const {
  const std::lock_guard lock{mutex_};
  snapshot all = member_;
  partitions_.fill_in(all, now);
  for (const auto& [name, state] : supervisors_) all.supervisors.push_back(state);
  for (const auto& [name, entity] : entities_) all.entities.push_back(with_counts(entity, all.partitions));
  for (const auto& [topic, table] : tables_) all.tables.push_back(table);
  all.live = health_.liveness(now);
  all.ready = health_.readiness();
  return all;
}

health status_store::liveness(core::time_point now) const {
  return locked([&] { return health_.liveness(now); });
}

health status_store::readiness() const {
  return locked([&] { return health_.readiness(); });
}

std::vector<history_point> status_store::history() const {
  return locked([&] { return std::vector<history_point>{history_.begin(), history_.end()}; });
}

}  // namespace troupe::observe
