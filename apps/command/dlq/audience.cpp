#include "command/dlq/audience.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "command/common/pause.hpp"
#include "kafka/group_inspector.hpp"

namespace troupe::dlq {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using kafka::group_presence;

std::ptrdiff_t count_in(const std::set<topic_partition>& partitions, const std::string& topic) {
  return std::ranges::count(partitions, topic, &topic_partition::topic);
}

void find_other_groups(kafka::group_inspector& groups, report& plan) {
  for (const auto& [group, presence] : groups.list()) {
    std::set<topic_partition> read = groups.committed(group);
    if (presence == group_presence::running) {
      read.merge(groups.describe(group).assigned.value_or(std::set<topic_partition>{}));
    }
    for (auto& [target, each] : plan.shipments) {
      if (target.group != group && count_in(read, target.topic) > 0) each.other_groups.insert(group);
    }
  }
}

/// Waits for one group after another.
class usher {
 public:
  usher(const request& asked, letter_box& box, console& out, std::stop_token stop)
      : options_{asked.replay},
        groups_{asked.settings.consumer, asked.timeout},
        box_{box},
        out_{out},
        stop_{std::move(stop)} {}

  void admit(const destination& target, const shipment& load) {
    const std::string& group = *target.group;
    kafka::group_description found = ask(&kafka::group_inspector::describe, group);
    if (found.presence == group_presence::unknown && load.group_assumed) {
      throw std::runtime_error{fmt::format(
          "the cluster knows no group {}; check --group, or add --force if that group has yet to start", group)};
    }
    if (!options_.dry_run) box_.provide_topic(target.topic, target.source);

    const auto deadline = clock::now() + options_.wait;
    for (bool first = true; found.presence == group_presence::running;
         found = ask(&kafka::group_inspector::describe, group)) {
      if (has_taken_up(target, found)) return;
      if (options_.dry_run) {
        return out_.note(
            fmt::format("the group {} does not read {} yet; a replay would wait for it", group, target.topic));
      }
      if (std::exchange(first, false))
        out_.note(fmt::format("waiting for the group {} to take up {}", group, target.topic));
      if (clock::now() >= deadline) refuse(target);
      if (!command::pause_until(clock::now() + 250ms, stop_)) return;
    }
    out_.note(fmt::format("the group {} has no members; the records run when it next starts{}", group,
                          load.foreign ? " as a Troupe consumer. Spring Kafka and Kafka Connect do not read that retry "
                                         "topic, and need --to-source"
                                       : ", unless its route is stateful or per_partition, or its librdkafka is "
                                         "older than 2.3"));
  }

 private:
  template <class Answer>
  Answer ask(Answer (kafka::group_inspector::*question)(const std::string&), const std::string& group) {
    try {
      return (groups_.*question)(group);
    } catch (const kafka::cluster_error& error) {
      throw std::runtime_error{fmt::format(
          "{}. Nothing was replayed; grant this user DESCRIBE on the group, or add --force to write without asking",
          error.what())};
    }
  }

  // Commits alone may be left from an earlier member. An assignment alone may still start at the topic's end.
  bool has_taken_up(const destination& target, const kafka::group_description& found) {
    const auto known = box_.topics().find(target.topic);
    if (known == box_.topics().end()) return false;
    return (!found.assigned || count_in(*found.assigned, target.topic) >= known->second) &&
           count_in(ask(&kafka::group_inspector::committed, *target.group), target.topic) >= known->second;
  }

  [[noreturn]] void refuse(const destination& target) const {
    throw std::runtime_error{fmt::format(
        "the group {} is running but has not taken up {} within {} s, so nothing was replayed. Spring Kafka, Kafka "
        "Connect, a stateful or per-partition route and Troupe on librdkafka before 2.3 never do: use --to-source. Or "
        "give a "
        "longer --wait, or --force to write there anyway",
        *target.group, target.topic, options_.wait.count())};
  }

  const replay_options& options_;
  kafka::group_inspector groups_;
  letter_box& box_;
  console& out_;
  std::stop_token stop_;
};

}  // namespace

void name_other_groups(const request& asked, report& plan, console& out) {
  bool needs_consent = false;
  try {
    kafka::group_inspector groups{asked.settings.consumer, asked.timeout};
    find_other_groups(groups, plan);
  } catch (const kafka::cluster_error& error) {
    out.note(fmt::format("there may be other groups that will get these records: {}", error.what()));
    needs_consent = true;
  }
  const bool is_complete = !needs_consent;
  for (const auto& [target, each] : plan.shipments) {
    if (!each.other_groups.empty()) {
      out.note(fmt::format("these groups also read {}, and will get {} records a second time: {}", target.topic,
                           target.group ? fmt::format("{}'s", *target.group) : "the",
                           fmt::join(each.other_groups, ", ")));
      needs_consent = true;
    } else if (is_complete) {
      out.note(fmt::format("no other group that this user may see reads {}", target.topic));
    }
  }
  if (needs_consent && !asked.replay.yes && !asked.replay.dry_run) {
    throw std::runtime_error{"nothing was replayed; add --yes if those groups may get the records again"};
  }
}

void await_groups(const request& asked, const report& plan, letter_box& box, console& out,
                  const std::stop_token& stop) {
  usher door{asked, box, out, stop};
  for (const auto& [target, load] : plan.shipments) {
    if (asked.replay.force) {
      if (!asked.replay.dry_run) box.provide_topic(target.topic, target.source);
      continue;
    }
    if (!stop.stop_requested()) door.admit(target, load);
  }
}

}  // namespace troupe::dlq
