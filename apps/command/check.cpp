#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <troupe/settings.hpp>
#include <vector>

#include "command/commands.hpp"
#include "command/common/text.hpp"
#include "command/lag/total.hpp"
#include "config/resolve.hpp"
#include "config/text.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::command {
namespace {

void say(std::string_view verdict, std::string_view text) {
  fmt::print("{:<7}{}\n", verdict, text);
  std::fflush(stdout);
}

/// The text may come from a broker or from librdkafka, so it is trusted with neither secrets nor a terminal.
void say_error(const std::exception& error, const config::resolved& checked) {
  std::string text = error.what();
  for (const auto& secret : checked.secrets) absl::StrReplaceAll({{secret, config::hidden}}, &text);
  say("error", absl::CHexEscape(text));
}

/// How far `group` has got in `topic`. Throws if either cannot be read.
std::string describe_progress(kafka::cluster_client& cluster, const std::string& group, const std::string& topic) {
  const auto commits = cluster.committed(group, topic);
  const auto ends = cluster.end_offsets(topic);
  std::vector<topic_partition> partitions;
  for (std::size_t partition = 0; partition < std::min(commits.size(), ends.size()); ++partition) {
    partitions.push_back({topic, static_cast<std::int32_t>(partition)});
  }
  lag::total sum;
  for (const auto& [source, start] : cluster.log_starts(partitions)) {
    const auto index = static_cast<std::size_t>(source.partition);
    const auto& commit = commits[index];
    sum.add({.committed = commit ? std::optional{commit->offset} : std::nullopt, .start = start, .end = ends[index]});
  }
  const auto started = std::ranges::count_if(commits, [](const auto& each) { return each.has_value(); });
  const std::string lag = sum.lag() ? fmt::format("lag {}", *sum.lag()) : "an unknown lag";
  const auto progress = started == 0 ? "no commits yet" : fmt::format("commits in {}, with {}", started, lag);
  return fmt::format("the topic {} has {}; the group {} has {}", topic, counted(std::ssize(ends), "partition"),
                     config::printable(group), progress);
}

/// Reports on the cluster and each topic. Returns whether all is well.
bool reach(const config::resolved& checked, const std::vector<std::string>& topics, std::chrono::seconds timeout) {
  std::optional<kafka::cluster_client> cluster;
  try {
    const auto found = cluster.emplace(checked.consumer, timeout).describe();
    say("ok", fmt::format("the cluster has {} and shows this user {}", counted(std::ssize(found.brokers), "broker"),
                          counted(std::ssize(found.topics), "topic")));
  } catch (const std::runtime_error& error) {
    say_error(error, checked);
    say("hint", connection_hint);
    return false;
  }

  bool well = true;
  for (const auto& topic : topics) {
    try {
      say("ok", describe_progress(*cluster, checked.consumer.at("group.id"), topic));
    } catch (const std::runtime_error& error) {
      say_error(error, checked);
      well = false;
    }
  }
  return well;
}

}  // namespace

int check(int argc, const char* const* argv) {
  std::vector<std::string> topics;
  int timeout_seconds = 10;
  bool offline = false;
  auto given = settings::from_args(
      argc, argv,
      {{"-t,--topic", &topics, "A topic that must exist; shows the group's lag in it. May be repeated"},
       {"--timeout", &timeout_seconds, "Seconds to wait for each answer of the cluster"},
       {"--offline", &offline, "Check only the settings, and connect to nothing"}});

  auto checked = config::resolve(given);
  if (timeout_seconds < 1 || timeout_seconds > 3'600) {
    checked.problems.push_back(fmt::format("--timeout must be from 1 to 3600 seconds, not {}", timeout_seconds));
  }
  for (const auto& note : checked.notes) say("note", note);
  for (const auto& risk : checked.warnings) say("warn", risk);
  for (const auto& problem : checked.problems) say("error", problem);
  if (!checked.problems.empty()) return 2;
  say("ok", "the settings are valid");
  return offline || reach(checked, topics, std::chrono::seconds{timeout_seconds}) ? 0 : 1;
}

}  // namespace troupe::command
