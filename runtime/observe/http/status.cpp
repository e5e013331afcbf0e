#include "observe/http/status.hpp"

#include <nlohmann/json.hpp>

#include "observe/http/group_json.hpp"
#include "observe/status/words.hpp"

namespace troupe::observe {
namespace {

using json = nlohmann::ordered_json;

// Fields may be added. The version changes only if one is removed or changes its meaning.
constexpr int version = 1;

json shown(std::int64_t number) { return number; }
json shown(double number) { return number; }
json shown(std::chrono::milliseconds time) { return time.count(); }
json shown(const std::string& text) { return text; }
json shown(timestamp at) { return at.time_since_epoch().count(); }

template <class Value>
json shown(const std::optional<Value>& known) {
  return known ? shown(*known) : json{};
}

json shown(const health& answer) { return {{"ok", answer.ok}, {"reason", answer.reason}}; }

json shown(const supervisor_snapshot& each) {
  return {{"name", each.name},
          {"restarts", each.restarts},
          {"last_error", each.last_error},
          {"last_error_at_ms", shown(each.last_error_at)},
          {"children", each.children}};
}

json shown(const topic_partition& each) { return {{"topic", each.topic}, {"partition", each.partition}}; }

json shown(const unfinished_record& each) {
  return {{"offset", each.offset},
          {"key", shown(each.key)},
          {"key_is_cut", each.key_is_cut},
          {"failures", each.failures},
          {"has_failed", each.has_failed},
          {"stuck_ms", each.stuck_for.count()},
          {"waits_on", name_of(each.waits_on)},
          {"why", explanation_of(each.waits_on)},
          {"problem", each.problem},
          {"can_dead_letter", each.can_dead_letter}};
}

json shown(const parked_lane_snapshot& each) {
  return {{"head", shown(each.head)},
          {"records", each.records},
          {"due_at_ms", shown(each.due)},
          {"age_ms", each.age.count()},
          {"retention_used", shown(each.retention_used)},
          {"retention_left_ms", shown(each.retention_left)}};
}

template <class Range>
json list_of(const Range& all);

json shown(const route_snapshot& each) {
  return {{"name", each.name},
          {"topics", each.topics},
          {"breaker", name_of(each.breaker)},
          {"paused", each.paused},
          {"paused_partitions", list_of(each.paused_partitions)},
          {"halted", each.halted},
          {"suspects", each.suspects},
          {"out_of_patience", each.out_of_patience},
          {"dead_lettering", is_dead_lettering(each)},
          {"recently_finished", each.recently_finished},
          {"recent_dead_letters", each.recent_dead_letters},
          {"rate_limit", {{"per_second", each.rate_limit.per_second}, {"burst", each.rate_limit.burst}}},
          {"consumed", each.consumed},
          {"finished", each.finished},
          {"retries", each.retries},
          {"retry_copies", each.retry_copies},
          {"dead_letters", each.dead_letters},
          {"duplicates", each.duplicates},
          {"offsets_skipped", each.offsets_skipped},
          {"in_flight", each.in_flight},
          {"handler_calls", each.handler_time.count},
          {"handler_seconds", each.handler_time.sum.count()}};
}

json oldest_of(const partition_snapshot& each) {
  if (!each.oldest) return {};
  return {{"offset", each.oldest->offset},          {"key", shown(each.oldest->key)},
          {"key_is_cut", each.oldest->key_is_cut},  {"failures", each.oldest->failures},
          {"blocked_ms", each.blocked_for.count()}, {"can_dead_letter", each.oldest->can_dead_letter}};
}

json shown(const partition_snapshot& each) {
  return {{"topic", each.source.topic},
          {"partition", each.source.partition},
          {"route", each.route},
          {"state", state_of(each)},
          {"next_offset", shown(each.next_offset)},
          {"end_offset", shown(each.end_offset)},
          {"lag", shown(each.lag)},
          {"lag_ms", each.oldest || each.lag == 0 ? shown(each.lag_time.count()) : json{}},
          {"blocked_ms", each.blocked_for.count()},
          {"mailbox_records", each.held_records},
          {"mailbox_bytes", each.held_bytes},
          {"mailbox_fill", each.mailbox_fill},
          {"in_flight", each.in_flight},
          {"consumed", each.consumed},
          {"finished", each.finished},
          {"retries", each.retries},
          {"dead_letters", each.dead_letters},
          {"paused", each.paused},
          {"quarantined", each.quarantined},
          {"waits_on", name_of(each.waits_on)},
          {"why", explanation_of(each.waits_on)},
          {"problem", each.waiting_for},
          {"oldest", oldest_of(each)},
          {"stuck", list_of(each.stuck)},
          {"next_unparked", shown(each.next_unparked)},
          {"parked", list_of(each.parked)},
          {"unparkable_lanes", each.unparkable_lanes}};
}

json shown(const rebalance_snapshot& each) {
  return {{"ended_at_ms", shown(each.ended_at)},
          {"took_ms", each.took.count()},
          {"assigned", each.assigned},
          {"revoked", each.revoked},
          {"lost", each.lost}};
}

json shown(const dead_letter_snapshot& each) {
  return {{"at_ms", shown(each.at)}, {"topic", each.source.topic},   {"partition", each.source.partition},
          {"offset", each.offset},   {"key", shown(each.key)},       {"to", each.topic},
          {"error", each.error},     {"key_is_cut", each.key_is_cut}};
}

json shown(const entity_snapshot& each) {
  return {{"name", each.name},
          {"route", each.route},
          {"entities", each.entities},
          {"mailbox_lag", shown(each.mailbox_lag)},
          {"timers", each.timers},
          {"timers_due", each.overdue.count},
          {"timers_late_ms", each.overdue.late_by.count()},
          {"timers_held_by", each.overdue.held_by},
          {"problem", each.problem}};
}

json shown(const table_snapshot& each) {
  return {{"topic", each.topic},
          {"rows", each.rows},
          {"bytes", each.bytes},
          {"age_ms", each.age ? shown(each.age->count()) : json{}},
          {"problem", each.problem}};
}

json shown(const history_point& each) {
  return {{"time_ms", shown(each.at)}, {"finished", each.finished}, {"lag", shown(each.lag)}};
}

template <class Range>
json list_of(const Range& all) {
  json list = json::array();
  for (const auto& each : all) list.push_back(shown(each));
  return list;
}

}  // namespace

std::string status_as_json(const snapshot& all, std::span<const history_point> history, timestamp now, bool controls,
                           const core::group_view& group, const text_cleaner& clean) {
  const json status{{"version", version},
                    {"group", all.group},
                    {"time_ms", shown(now)},
                    {"controls", controls},
                    {"live", shown(all.live)},
                    {"ready", shown(all.ready)},
                    {"brokers_silent", all.brokers_silent},
                    {"abandoned_threads", all.abandoned_threads},
                    {"lost_sessions", all.lost_sessions},
                    {"commit_failures", all.commit_failures},
                    {"rebalances", all.rebalance_time.count},
                    {"supervisors", list_of(all.supervisors)},
                    {"routes", list_of(all.routes)},
                    {"partitions", list_of(all.partitions)},
                    {"entities", list_of(all.entities)},
                    {"tables", list_of(all.tables)},
                    {"recent_rebalances", list_of(all.recent_rebalances)},
                    {"recent_dead_letters", list_of(all.recent_dead_letters)},
                    {"steering", group_as_json(group, clean)},
                    {"history", list_of(history)}};
  return status.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace troupe::observe
