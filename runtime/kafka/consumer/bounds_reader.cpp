#include "kafka/consumer/bounds_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kafka/client/connection.hpp"
#include "kafka/tools/offset_editor.hpp"

namespace troupe::kafka {
namespace {

constexpr std::chrono::seconds bounds_timeout{3};

properties apart_from_group(properties settings, const char* isolation = nullptr) {
  detach_from_group(settings);
  if (isolation != nullptr) settings["isolation.level"] = isolation;
  return settings;
}

}  // namespace

// One member's open transaction must not hide what another has committed behind it.
bounds_reader::bounds_reader(const properties& settings, core::plan_ptr plan)
    : settings_{apart_from_group(settings)},
      plan_{std::move(plan)},
      uncommitted_{apart_from_group(settings, "read_uncommitted"), bounds_timeout},
      groups_{settings_, bounds_timeout} {}

std::map<topic_partition, core::offset_range> bounds_reader::read_logs(cluster_client& from, bool own) {
  std::set<std::string> topics;
  for (const auto& [topic, count] : from.describe().topics) {
    if (plan_->route_of(topic) && plan_->reads_whole(topic) != own) topics.insert(topic);
  }
  std::map<topic_partition, core::offset_range> logs;
  if (topics.empty()) return logs;
  std::vector<topic_partition> partitions;
  for (const auto& [source, end] : from.log_ends(topics)) {
    if (!end.offset)
      throw cluster_error{fmt::format("cannot read the end of {}: {}", core::to_string(source), end.problem)};
    if (plan_->reads(source)) logs[partitions.emplace_back(source)].end = *end.offset;
  }
  for (const auto& [source, start] : from.log_starts(partitions)) logs.at(source).begin = start;
  return logs;
}

bounds_reader::outset bounds_reader::read_outset() {
  cluster_client cluster{settings_, bounds_timeout};
  outset found{.work = read_logs(cluster, true)};
  std::vector<topic_partition> partitions;
  for (const auto& [source, log] : found.work) found.bounds.ends[partitions.emplace_back(source)] = log.end;
  if (plan_->tuning.from && !partitions.empty()) {
    found.bounds.firsts = offset_editor{settings_, bounds_timeout}.offsets_at(partitions, *plan_->tuning.from);
    found.bounds.firsts.insert(found.bounds.ends.begin(), found.bounds.ends.end());  // Where no record is as late.
  }
  const std::map<topic_partition, core::progress> commits = read_commits();
  for (auto& [source, log] : found.work) {
    const auto commit = commits.find(source);
    if (commit != commits.end()) ++found.committed;
    if (commit == commits.end() && plan_->tuning.from) log.begin = found.bounds.firsts.at(source);
    log.begin = std::min(std::max(log.begin, commit != commits.end() ? commit->second.next : 0), log.end);
  }
  for (const core::route_plan& route : plan_->routes) {
    for (const std::string& topic : route.spec->topics.names) {
      if (!route.entity && !found.work.contains({topic, 0})) found.missing.push_back(topic);
    }
  }
  return found;
}

std::map<topic_partition, core::progress> bounds_reader::read_commits() {
  std::map<topic_partition, core::progress> all;
  for (const auto& [source, each] : groups_.offsets(plan_->group))
    all[source] = core::from_metadata(each.offset, each.metadata).state;
  return all;
}

std::int64_t bounds_reader::read_following(const std::map<topic_partition, core::progress>& commits) {
  std::int64_t sum = 0;
  for (const auto& [source, log] : read_logs(uncommitted_, false)) {
    const auto commit = commits.find(source);
    sum += std::max<std::int64_t>(log.end - std::max(log.begin, commit != commits.end() ? commit->second.next : 0), 0);
  }
  return sum;
}

}  // namespace troupe::kafka
