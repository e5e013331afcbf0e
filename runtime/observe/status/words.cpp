#include "observe/status/words.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace troupe::observe {
namespace {

std::pair<std::string_view, std::string_view> words_for(wait_cause cause) {
  switch (cause) {
    case wait_cause::none:
      return {"none", "it has nothing to do"};
    case wait_cause::loading:
      return {"loading", "its state is being loaded"};
    case wait_cause::fetch:
      return {"fetch", "the log has records that have not arrived"};
    case wait_cause::not_due:
      return {"not_due", "its next retry is not due yet"};
    case wait_cause::handler:
      return {"handler", "it waits for a free handler"};
    case wait_cause::running:
      return {"running", "its handler has not finished with it"};
    case wait_cause::retry:
      return {"retry", "an attempt failed, and it waits for the next"};
    case wait_cause::unavailable:
      return {"unavailable", "what its handler depends on is unavailable"};
    case wait_cause::unproven:
      return {"unproven", "it has failed, and no other call has succeeded since, so this may be an outage"};
    case wait_cause::held:
      return {"held", "it is out of attempts, and holds its lane"};
    case wait_cause::outputs:
      return {"outputs", "outputs, sink items, state or a dead letter are not written yet"};
    case wait_cause::batch:
      return {"batch", "its batch is filling"};
    case wait_cause::paused:
      return {"paused", "the partition or its route is paused"};
    case wait_cause::halted:
      return {"halted", "the route is halted at its dead-letter cap"};
    case wait_cause::breaker:
      return {"breaker", "the route's circuit breaker is holding calls back"};
    case wait_cause::rate_limit:
      return {"rate_limit", "the route is at its rate limit"};
    case wait_cause::group:
      return {"group", "the group has not answered a commit, so another member may own the partition"};
    case wait_cause::replay:
      return {"replay", "it takes turns with its replays, which share its state or its handler"};
    case wait_cause::quarantine:
      return {"quarantine", "a record that kills the process is being looked for"};
    case wait_cause::draining:
      return {"draining", "the partition is being given up"};
    case wait_cause::lane_limit:
      return {"lane_limit", "its lane is at its rate limit"};
    case wait_cause::parked:
      return {"parked", "what is left belongs to parked lanes"};
    case wait_cause::catch_up:
      return {"catch_up", "a parked lane's records are being fetched again"};
    case wait_cause::lanes_changed:
      return {"lanes_changed", "the log does not have the parked records that the commit describes"};
    case wait_cause::unknown:
      break;
  }
  return {"unknown", "handlers are idle, and nothing explains why it does not start"};
}

}  // namespace

std::string_view name_of(breaker_state state) {
  constexpr std::array<std::string_view, 3> names{"closed", "open", "half_open"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(wait_cause cause) { return words_for(cause).first; }

std::string_view explanation_of(wait_cause cause) { return words_for(cause).second; }

std::string_view state_of(const partition_snapshot& partition) {
  const wait_cause cause = partition.waits_on;
  if (cause == wait_cause::loading && partition.blocked) return "blocked";
  if (cause == wait_cause::loading || cause == wait_cause::draining) return name_of(cause);
  if (partition.paused) return "paused";
  if (cause == wait_cause::none || cause == wait_cause::not_due) return "idle";
  if (partition.blocked) return "blocked";
  return cause == wait_cause::parked ? "parked" : "running";
}

bool is_dead_lettering(const route_snapshot& route) {
  return route.recent_dead_letters >= 3 && route.recent_dead_letters * 10 >= route.recently_finished;
}

snapshot cleaned(snapshot all, const text_cleaner& clean) {
  const auto wash = [&](std::string& text) {
    if (!text.empty()) text = clean(std::move(text));
  };
  wash(all.group);
  wash(all.ready.reason);
  for (partition_snapshot& each : all.partitions) {
    wash(each.route);
    wash(each.waiting_for);
    if (each.oldest && each.oldest->key) wash(*each.oldest->key);
    const auto wash_record = [&](unfinished_record& record) {
      wash(record.problem);
      if (record.key) wash(*record.key);
    };
    std::ranges::for_each(each.stuck, wash_record);
    std::ranges::for_each(each.parked, wash_record, &parked_lane_snapshot::head);
  }
  for (route_snapshot& each : all.routes) wash(each.name);
  for (entity_snapshot& each : all.entities) {
    wash(each.route);
    wash(each.problem);
    wash(each.overdue.held_by);
  }
  for (table_snapshot& each : all.tables) wash(each.problem);
  for (supervisor_snapshot& each : all.supervisors) {
    wash(each.name);
    wash(each.last_error);
    for (std::string& child : each.children) wash(child);
  }
  for (dead_letter_snapshot& each : all.recent_dead_letters) {
    wash(each.error);
    if (each.key) wash(*each.key);
  }
  return all;
}

}  // namespace troupe::observe
