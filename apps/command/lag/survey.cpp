#include "command/lag/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "command/common/cluster.hpp"
#include "config/text.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::lag {
namespace {

// Kafka's own tool counts the records of open transactions too.
kafka::properties up_to_high_watermark(kafka::properties settings) {
  settings["isolation.level"] = "read_uncommitted";
  return settings;
}

void take_commit(const kafka::committed_offset& commit, standing& into) {
  into.committed = commit.offset;
  if (!commit.metadata.starts_with("troupe/")) return;  // Other clients keep their own things there.
  core::parsed_progress parsed = core::from_metadata(commit.offset, commit.metadata);
  if (parsed.problem.empty()) {
    into.progress = std::move(parsed.state);
  } else {
    into.problems.push_back("its commit's metadata " + parsed.problem);
  }
}

bool is_before_start(const standing& each) { return each.committed && each.start && *each.committed < *each.start; }
bool is_beyond_end(const standing& each) { return each.committed && each.end && *each.committed > *each.end; }

void explain_strays(survey& found) {
  for (auto& [source, each] : found.partitions) {
    if (is_beyond_end(each)) each.problems.emplace_back("its commit is beyond the end of the log");
    if (is_before_start(each)) {
      each.problems.push_back(fmt::format("its commit is before the start of the log, at {}", *each.start));
    }
  }
}

// They are not assigned, and have no commit if they were written while the group was stopped.
void add_retry_topics(const std::map<std::string, int>& topics, const core::group_topics& names, survey& found) {
  std::set<std::string> sources;
  for (const auto& [place, each] : found.partitions) sources.insert(place.topic);
  for (const std::string& source : sources) {
    for (int tier = core::replay_tier; tier <= core::highest_tier; ++tier) {
      if (const std::string name = names.retry({source, tier}); topics.contains(name)) found.partitions[{name, 0}];
    }
  }
}

// Another client on the source partition reads no retry topic, and its commits are never open.
void name_retry_owners(const core::group_topics& names, survey& found) {
  for (auto& [place, each] : found.partitions) {
    const std::optional<core::retry_tier> tier = names.tier_of(place.topic);
    if (!tier || each.owner) continue;
    auto source = found.partitions.find({tier->source, place.partition});
    if (source == found.partitions.end()) source = found.partitions.find({tier->source, 0});
    if (source != found.partitions.end() && source->second.progress && source->second.progress->marks.open) {
      each.owner = source->second.owner;
    }
  }
}

}  // namespace

std::optional<std::int64_t> standing::lag() const {
  if (!committed || !end || is_before_start(*this) || is_beyond_end(*this)) return std::nullopt;
  return std::max<std::int64_t>(*end - (progress ? progress->passed().next : *committed), 0);
}

bool survey::is_complete() const {
  return std::ranges::all_of(partitions, [](const auto& each) { return each.second.end.has_value(); });
}

surveyor::surveyor(const kafka::properties& settings, std::chrono::milliseconds timeout)
    : cluster_{up_to_high_watermark(settings), timeout}, groups_{settings, timeout} {}

survey surveyor::take(const std::string& group, const std::optional<std::string>& alias) {
  const std::map<std::string, int> topics = reach();
  kafka::group_description described = groups_.describe(group);
  if (described.presence == kafka::group_presence::unknown) refuse_unknown(group);

  survey found{.group = group, .members = std::ssize(described.members)};
  for (kafka::group_member& member : described.members) {
    for (const topic_partition& held : std::exchange(member.assigned, {})) found.partitions[held].owner = member;
  }
  for (const auto& [source, commit] : groups_.offsets(group)) take_commit(commit, found.partitions[source]);
  const core::group_topics names{alias.value_or(group)};
  add_retry_topics(topics, names, found);
  measure_logs(found);  // After the commits, so that a busy group's cannot overtake the ends.
  explain_strays(found);
  name_retry_owners(names, found);
  found.time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return found;
}

void surveyor::measure_logs(survey& found) {
  std::set<std::string> topics;
  for (const auto& [source, each] : found.partitions) topics.insert(source.topic);
  auto ends = cluster_.log_ends(topics);
  for (const auto& [source, each] : found.partitions) {
    ends.try_emplace(source, kafka::log_end{.problem = "it does not exist, or this user may not see its topic"});
  }
  std::vector<topic_partition> answering;
  for (const auto& [source, end] : ends) {
    standing& each = found.partitions[source];
    each.end = end.offset;
    if (end.offset) {
      answering.push_back(source);
    } else {
      each.problems.push_back("its end is unknown, since " + end.problem);
    }
  }
  try {
    for (const auto& [source, start] : cluster_.log_starts(answering)) found.partitions[source].start = start;
  } catch (const kafka::cluster_error& error) {  // A leader has just moved. A lag can then only be too high.
    for (const topic_partition& source : answering) found.partitions[source].problems.emplace_back(error.what());
  }
}

// A request about a group would only time out, whereas this names a refused connection or login.
std::map<std::string, int> surveyor::reach() {
  kafka::cluster_description cluster = command::reach_cluster(cluster_);
  if (cluster.embedded) {
    throw kafka::cluster_error{
        "'troupe broker' cannot describe groups; ask the consumer with 'troupe status', or use 'troupe check --topic'"};
  }
  return std::move(cluster.topics);
}

void surveyor::refuse_unknown(const std::string& group) {
  std::vector<std::string> names;
  for (const auto& [name, presence] : groups_.list()) names.push_back(name);
  const std::optional<std::string> meant = config::nearest(group, names);
  throw kafka::cluster_error{fmt::format(
      "the cluster knows no group {}; {}", group,
      meant ? fmt::format("did you mean {}?", *meant)
            : "check its name and the brokers. Kafka forgets a group that has neither members nor commits")};
}

}  // namespace troupe::lag
