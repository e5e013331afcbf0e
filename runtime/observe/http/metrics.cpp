#include "observe/http/metrics.hpp"

#include <fmt/format.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>

#include "observe/status/words.hpp"

namespace troupe::observe {
namespace {

using prometheus::ClientMetric;
using series = std::vector<ClientMetric>;
using labels = std::vector<ClientMetric::Label>;
using seconds = std::chrono::duration<double>;

constexpr auto counter = prometheus::MetricType::Counter;
constexpr auto gauge = prometheus::MetricType::Gauge;
constexpr auto histogram = prometheus::MetricType::Histogram;

// Each of these adds the series that a value of its type stands for.

template <class Number>
requires std::is_arithmetic_v<Number>
void add(series& into, labels names, Number value) {
  ClientMetric& one = into.emplace_back();
  one.label = std::move(names);
  one.counter.value = one.gauge.value = static_cast<double>(value);
}

void add(series& into, labels names, std::chrono::milliseconds time) {
  add(into, std::move(names), seconds{time}.count());
}

template <class Value>
void add(series& into, labels names, const std::optional<Value>& known) {
  if (known) add(into, std::move(names), *known);
}

void add(series& into, labels names, const health& answer) { add(into, std::move(names), answer.ok); }

void add(series& into, labels names, breaker_state now) {
  names.push_back({"state", ""});
  for (const breaker_state each : {breaker_state::closed, breaker_state::open, breaker_state::half_open}) {
    names.back().value = name_of(each);
    add(into, names, each == now);
  }
}

void add(series& into, labels names, const duration_histogram& times) {
  ClientMetric& one = into.emplace_back();
  one.label = std::move(names);
  one.histogram.sample_sum = times.sum.count();
  for (const auto [limit, count] : times.buckets) {
    const double bound = limit == limit.max() ? std::numeric_limits<double>::infinity() : seconds{limit}.count();
    one.histogram.bucket.push_back({one.histogram.sample_count += count, bound});
  }
}

// The labels of one metric, and how to read its series.
struct source {
  const char* labels;
  void (*read)(const snapshot& all, series& into);
};

template <auto Field>
constexpr source of_partition{"`route`, `topic`, `partition`", [](const snapshot& all, series& into) {
                                for (const partition_snapshot& each : all.partitions) {
                                  add(into,
                                      {{"group", all.group},
                                       {"route", each.route},
                                       {"topic", each.source.topic},
                                       {"partition", std::to_string(each.source.partition)}},
                                      std::invoke(Field, each));
                                }
                              }};

template <auto Field>
void read_routes(const snapshot& all, series& into) {
  for (const route_snapshot& each : all.routes) add(into, {{"group", all.group}, {"route", each.name}}, each.*Field);
}
template <auto Field>
constexpr source of_route{"`route`", read_routes<Field>};

template <auto Field>
constexpr source of_entity{"`entity`", [](const snapshot& all, series& into) {
                             for (const entity_snapshot& each : all.entities) {
                               add(into, {{"group", all.group}, {"entity", each.name}}, std::invoke(Field, each));
                             }
                           }};

template <auto Field>
constexpr source of_table{"`topic`", [](const snapshot& all, series& into) {
                            for (const table_snapshot& each : all.tables) {
                              add(into, {{"group", all.group}, {"topic", each.topic}}, each.*Field);
                            }
                          }};

void read_restarts(const snapshot& all, series& into) {
  for (const supervisor_snapshot& each : all.supervisors) {
    add(into, {{"group", all.group}, {"supervisor", each.name}}, each.restarts);
  }
}

template <auto Read>
constexpr source of_member{"", [](const snapshot& all, series& into) {
                             add(into, {{"group", all.group}}, std::invoke(Read, all));
                           }};

// Records that have yet to be fetched may be of any age.
std::optional<std::chrono::milliseconds> known_lag_time(const partition_snapshot& each) {
  return each.oldest || each.lag == 0 ? std::optional{each.lag_time} : std::nullopt;
}

std::size_t parked_lane_count(const partition_snapshot& each) { return each.parked.size(); }
std::int64_t parked_records(const partition_snapshot& each) {
  std::int64_t sum = 0;
  for (const parked_lane_snapshot& lane : each.parked) sum += lane.records;
  return sum;
}
// The highest among the parked lanes, and 0 if there are none.
template <auto Field>
auto most_of_parked(const partition_snapshot& each) {
  using value = std::remove_cvref_t<decltype(each.parked.front().*Field)>;
  return each.parked.empty() ? value{0} : std::ranges::max(each.parked, {}, Field).*Field;
}

std::size_t timers_due(const entity_snapshot& each) { return each.overdue.count; }
std::chrono::milliseconds timers_lateness(const entity_snapshot& each) { return each.overdue.late_by; }
std::size_t partition_count(const snapshot& all) { return all.partitions.size(); }
std::uint64_t rebalance_count(const snapshot& all) { return all.rebalance_time.count; }

struct metric {
  const char* name;
  prometheus::MetricType type;
  source from;
  const char* help;
};

constexpr std::array table{
    metric{"troupe_partition_lag_records", gauge, of_partition<&partition_snapshot::lag>,
           "Offsets from the oldest unfinished record that is not parked to the end of the log. Absent while that is "
           "unknown."},
    metric{"troupe_partition_lag_seconds", gauge, of_partition<known_lag_time>,
           "The age of that record by its timestamp, once it has been fetched."},
    metric{"troupe_partition_blocked_seconds", gauge, of_partition<&partition_snapshot::blocked_for>,
           "How long the partition has stood at one offset with work before it."},
    metric{"troupe_partition_parked_lanes", gauge, of_partition<parked_lane_count>,
           "Lanes whose records wait in the log."},
    metric{"troupe_partition_parked_records", gauge, of_partition<parked_records>, "Their records, which are not lag."},
    metric{"troupe_partition_parked_seconds", gauge, of_partition<most_of_parked<&parked_lane_snapshot::age>>,
           "The age of the oldest of those, by its timestamp."},
    metric{"troupe_partition_parked_retention_ratio", gauge,
           of_partition<most_of_parked<&parked_lane_snapshot::retention_used>>,
           "How much of the topic's retention that has used. Absent if the retention has no limit, or is not known."},
    metric{"troupe_partition_unparkable_lanes", gauge, of_partition<&partition_snapshot::unparkable_lanes>,
           "Lanes that wait and hold the others back, since no more can be parked."},
    metric{"troupe_partition_paused", gauge, of_partition<&partition_snapshot::paused>,
           "1 while it or its route is paused."},
    metric{"troupe_partition_quarantined", gauge, of_partition<&partition_snapshot::quarantined>,
           "1 while it is searched for a record that kills the process."},
    metric{"troupe_partition_mailbox_records", gauge, of_partition<&partition_snapshot::held_records>,
           "Unfinished records in memory."},
    metric{"troupe_partition_mailbox_bytes", gauge, of_partition<&partition_snapshot::held_bytes>,
           "What they and their unacknowledged outputs cost."},
    metric{"troupe_partition_mailbox_fill_ratio", gauge, of_partition<&partition_snapshot::mailbox_fill>,
           "What it holds, as a part of what the budget lets it hold. From 1 on, it fetches no more."},
    metric{"troupe_records_consumed_total", counter, of_route<&route_snapshot::consumed>,
           "Records that entered a mailbox."},
    metric{"troupe_records_finished_total", counter, of_route<&route_snapshot::finished>,
           "Records that were finished, dead letters and retry copies included."},
    metric{"troupe_records_in_flight", gauge, of_route<&route_snapshot::in_flight>,
           "Records that handlers hold, started or not."},
    metric{"troupe_handler_duration_seconds", histogram, of_route<&route_snapshot::handler_time>,
           "The time of each attempt; for a batch handler, of each call."},
    metric{"troupe_retries_total", counter, of_route<&route_snapshot::retries>,
           "Failed or unavailable calls whose record was kept for another try."},
    metric{"troupe_retry_copies_total", counter, of_route<&route_snapshot::retry_copies>,
           "Records sent to a retry topic."},
    metric{"troupe_dead_letters_total", counter, of_route<&route_snapshot::dead_letters>,
           "Records sent to a dead-letter topic."},
    metric{"troupe_duplicates_skipped_total", counter, of_route<&route_snapshot::duplicates>,
           "Records that the inbox had seen before."},
    metric{"troupe_offsets_skipped_total", counter, of_route<&route_snapshot::offsets_skipped>,
           "Offsets that were deleted before they were read."},
    metric{"troupe_breaker_state",
           gauge,
           {"`route`, `state`", read_routes<&route_snapshot::breaker>},
           "1 for the circuit breaker's state: closed, open or half_open."},
    metric{"troupe_route_suspects", gauge, of_route<&route_snapshot::suspects>,
           "Records and sink items that have failed, and wait for proof that they are at fault."},
    metric{"troupe_route_out_of_patience", gauge, of_route<&route_snapshot::out_of_patience>,
           "1 while it has suspects, and no call has succeeded for its breaker's patience."},
    metric{"troupe_route_paused", gauge, of_route<&route_snapshot::paused>, "1 while the whole route is paused."},
    metric{"troupe_route_halted", gauge, of_route<&route_snapshot::halted>, "1 while it is at its dead-letter cap."},
    metric{"troupe_entities", gauge, of_entity<&entity_snapshot::entities>, "Entities in this member's partitions."},
    metric{"troupe_entity_mailbox_lag_records", gauge, of_entity<&entity_snapshot::mailbox_lag>,
           "The lag of those partitions."},
    metric{"troupe_entity_timers", gauge, of_entity<&entity_snapshot::timers>, "Their timers that have not fired."},
    metric{"troupe_entity_timers_due", gauge, of_entity<timers_due>,
           "Those that are due and have yet to enter the mailbox, up to 1,024 of each partition."},
    metric{"troupe_entity_timers_late_seconds", gauge, of_entity<timers_lateness>,
           "How long the first of those has been due. It grows while a source is behind."},
    metric{"troupe_table_rows", gauge, of_table<&table_snapshot::rows>, "Keys with a value."},
    metric{"troupe_table_bytes", gauge, of_table<&table_snapshot::bytes>, "What they take of the table's limit."},
    metric{"troupe_table_age_seconds", gauge, of_table<&table_snapshot::age>,
           "The table has all that was in its topic so long ago. Absent until it is loaded."},
    metric{"troupe_restarts_total", counter, {"`supervisor`", read_restarts}, "Failures of a supervisor's children."},
    metric{"troupe_abandoned_threads", gauge, of_member<&snapshot::abandoned_threads>,
           "Threads that are still stuck in calls that ignored a stop request."},
    metric{"troupe_assigned_partitions", gauge, of_member<partition_count>, "Partitions that this member has."},
    metric{"troupe_rebalances_total", counter, of_member<rebalance_count>,
           "Assignments received. One change of a cooperative group gives each member up to two."},
    metric{"troupe_rebalance_duration_seconds", histogram, of_member<&snapshot::rebalance_time>,
           "From a revoke or an assignment until the new partitions have their offsets and state."},
    metric{"troupe_lost_sessions_total", counter, of_member<&snapshot::lost_sessions>,
           "Times that partitions were taken away with no chance to commit."},
    metric{"troupe_commit_failures_total", counter, of_member<&snapshot::commit_failures>,
           "Commits and transactions that did not wholly succeed. A rebalance may cause a few."},
    metric{"troupe_live", gauge, of_member<&snapshot::live>, "1 while /livez passes."},
    metric{"troupe_ready", gauge, of_member<&snapshot::ready>, "1 while /readyz passes."},
};

}  // namespace

std::string metrics_as_text(const snapshot& all) {
  std::vector<prometheus::MetricFamily> families;
  for (const metric& each : table) {
    families.push_back({each.name, each.help, each.type, {}});
    each.from.read(all, families.back().metric);
  }
  return prometheus::TextSerializer{}.Serialize(families);
}

std::string metrics_as_markdown() {
  std::string text = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n";
  for (const metric& each : table) {
    const char* type = each.type == counter ? "counter" : each.type == gauge ? "gauge" : "histogram";
    text += fmt::format("| `{}` | {} | {} | {} |\n", each.name, type, each.from.labels, each.help);
  }
  return text;
}

}  // namespace troupe::observe
