#include "command/dlq/readers.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "command/common/pause.hpp"
#include "command/dlq/own_topics.hpp"
#include "core/messages/ports.hpp"
#include "core/offsets/progress.hpp"
#include "kafka/tools/group_inspector.hpp"

namespace troupe::dlq {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using kafka::group_presence;

using commits = std::map<topic_partition, kafka::committed_offset>;

bool is_troupes(const kafka::committed_offset& commit) { return commit.metadata.starts_with("troupe/"); }

bool is_open(const kafka::committed_offset& commit) {
  return core::from_metadata(commit.offset, commit.metadata).state.marks.open;
}

// By the ids that Java's consumer and Kafka Connect give themselves.
bool is_java(const kafka::group_member& member, const std::string& group) {
  return member.client_id.starts_with(fmt::format("consumer-{}-", group)) ||
         member.client_id.starts_with("connector-consumer-");
}

void find_other_groups(kafka::group_inspector& groups, report& plan) {
  for (const auto& [group, presence] : groups.list()) {
    std::set<std::string> read;
    for (const auto& [source, commit] : groups.offsets(group)) read.insert(source.topic);
    if (presence == group_presence::running) {
      const kafka::group_description found = groups.describe(group);
      for (const auto& [source, owner] : found.owners()) read.insert(source.topic);
    }
    for (auto& [target, each] : plan.shipments) {
      if (target.group != group && read.contains(target.topic)) each.other_groups.insert(group);
    }
  }
}

/// Waits for one group after another.
class usher {
 public:
  usher(const request& asked, dead_letter_topic& box, console& out, std::stop_token stop)
      : options_{asked.replay},
        groups_{asked.settings.consumer, asked.timeout},
        box_{box},
        out_{out},
        stop_{std::move(stop)} {}

  void admit(const destination& target, shipment& load) {
    const std::string& group = *target.group;
    kafka::group_description found = ask(&kafka::group_inspector::describe, group);
    if (found.presence == group_presence::unknown && load.group_assumed) {
      throw std::runtime_error{fmt::format(
          "the cluster knows no group {}; check --group, or add --force if that group has yet to start", group)};
    }
    if (found.presence != group_presence::running) check_stopped(target, load);
    prepare_retry_topic(box_, target, load, options_.dry_run, out_);

    const auto deadline = clock::now() + options_.wait;
    bool has_waited = false;
    for (; found.presence == group_presence::running; found = ask(&kafka::group_inspector::describe, group)) {
      if (has_taken_up(target, found)) return;
      if (options_.dry_run) {
        return out_.note(
            fmt::format("the group {} does not read {} yet; a replay would wait for it", group, target.topic));
      }
      if (!std::exchange(has_waited, true)) {
        out_.note(fmt::format("waiting for the group {} to take up {}", group, target.topic));
      }
      if (clock::now() >= deadline) refuse(target);
      if (!command::pause_until(clock::now() + 250ms, stop_)) return;
    }
    if (has_waited) check_stopped(target, load);
    out_.note(fmt::format("the group {} has no members; the records run when it next starts", group));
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

  // Troupe commits in all of its partitions, so one commit of another client shows that Troupe did not run last.
  void check_stopped(const destination& target, const shipment& load) {
    bool was_troupe = !load.foreign;
    for (const auto& [source, commit] : ask(&kafka::group_inspector::offsets, *target.group)) {
      if (source.topic != target.source) continue;
      if (!is_troupes(commit)) {
        refuse_stopped(target, fmt::format("Troupe did not write its commit in {}", core::to_string(source)));
      }
      was_troupe = true;
    }
    if (!was_troupe) {
      refuse_stopped(target, fmt::format("Troupe wrote neither the letters nor a commit in {}", target.source));
    }
  }

  // The owner of a source partition reads the retry partition of that number, and keeps an open commit in both. A
  // member that crashed leaves them open, so the source's must show no sign of another client.
  bool has_taken_up(const destination& target, const kafka::group_description& found) {
    const auto known = box_.topics().find(target.topic);
    if (known == box_.topics().end()) return false;
    const commits all = ask(&kafka::group_inspector::offsets, *target.group);
    const auto owners = found.owners();
    for (std::int32_t partition = 0; partition < known->second; ++partition) {
      const auto own = all.find({target.topic, partition});
      if (own == all.end() || !is_open(own->second)) return false;
      const topic_partition source{target.source, partition < box_.topics().at(target.source) ? partition : 0};
      if (!owners.contains(source) || is_java(*owners.at(source), *target.group)) return false;
      if (all.contains(source) && !is_open(all.at(source))) return false;
    }
    return true;
  }

  [[noreturn]] static void refuse_stopped(const destination& target, std::string_view evidence) {
    throw std::runtime_error{fmt::format(
        "the group {} has no members, and {}, so nothing was replayed. Only Troupe reads {}: use --to-source, or "
        "--force if a Troupe consumer will run that group next",
        *target.group, evidence, target.topic)};
  }

  [[noreturn]] void refuse(const destination& target) const {
    throw std::runtime_error{fmt::format(
        "the group {} is running but has not taken up {} within {} s, so nothing was replayed. If it is a Troupe "
        "consumer, check that its user may READ that topic. For another client, use --to-source. Or give a longer "
        "--wait, or --force to write there anyway",
        *target.group, target.topic, options_.wait.count())};
  }

  const replay_options& options_;
  kafka::group_inspector groups_;
  dead_letter_topic& box_;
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

void await_groups(const request& asked, report& plan, dead_letter_topic& box, console& out,
                  const std::stop_token& stop) {
  usher door{asked, box, out, stop};
  for (auto& [target, load] : plan.shipments) {
    if (stop.stop_requested()) return;
    if (asked.replay.force) {
      prepare_retry_topic(box, target, load, asked.replay.dry_run, out);
    } else {
      door.admit(target, load);
    }
  }
}

}  // namespace troupe::dlq
