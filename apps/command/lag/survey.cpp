#include "command/lag/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "command/common/text.hpp"
#include "config/text.hpp"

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

void take_end(const kafka::log_end& end, standing& into) {
  into.end = end.offset;
  if (!end.offset) into.problems.push_back("its end is unknown, since " + end.problem);
  if (into.lag().value_or(0) < 0) into.problems.emplace_back("its commit is beyond the end of the log");
}

}  // namespace

std::optional<std::int64_t> standing::lag() const {
  if (!committed || !end) return std::nullopt;
  return *end - *committed;
}

bool survey::is_complete() const {
  return std::ranges::all_of(partitions, [](const auto& each) { return each.second.end.has_value(); });
}

surveyor::surveyor(const kafka::properties& settings, std::chrono::milliseconds timeout)
    : cluster_{up_to_high_watermark(settings), timeout}, groups_{settings, timeout} {}

survey surveyor::take(const std::string& group) {
  if (!std::exchange(in_touch_, false)) reach();
  kafka::group_description described = groups_.describe(group);
  if (described.presence == kafka::group_presence::unknown) refuse_unknown(group);

  survey found{.group = group};
  if (described.presence == kafka::group_presence::idle) found.members = 0;
  if (described.members) {
    found.members = std::ssize(*described.members);
    for (kafka::group_member& member : *described.members) {
      for (const topic_partition& held : std::exchange(member.assigned, {})) found.partitions[held].owner = member;
    }
  }
  for (const auto& [source, commit] : groups_.offsets(group)) take_commit(commit, found.partitions[source]);

  // The ends are read last, so that a busy group's commits cannot overtake them.
  std::set<std::string> topics;
  for (const auto& [source, each] : found.partitions) topics.insert(source.topic);
  auto ends = cluster_.log_ends(topics);
  for (const auto& [source, each] : found.partitions) {
    ends.try_emplace(source, kafka::log_end{.problem = "it does not exist, or this user may not see its topic"});
  }
  for (const auto& [source, end] : ends) take_end(end, found.partitions[source]);

  found.time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  in_touch_ = true;
  return found;
}

// A request about a group would only time out, whereas this names a refused connection or login.
void surveyor::reach() {
  kafka::cluster_description cluster;
  try {
    cluster = cluster_.describe();
  } catch (const kafka::cluster_error& error) {
    throw kafka::cluster_error{fmt::format("{}; {}", error.what(), command::connection_hint)};
  }
  if (cluster.embedded) {
    throw kafka::cluster_error{
        "'troupe broker' cannot describe groups; ask the consumer with 'troupe status', or use 'troupe check --topic'"};
  }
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
