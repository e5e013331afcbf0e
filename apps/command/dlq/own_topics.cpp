#include "command/dlq/own_topics.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace troupe::dlq {
namespace {

kafka::properties config_or_warn(dead_letter_topic& box, const std::string& topic, console& out) {
  try {
    return box.cluster().topic_config(topic);
  } catch (const kafka::cluster_error& error) {
    out.note(fmt::format("{}; make sure that it has cleanup.policy=delete and unlimited retention", error.what()));
    return {};
  }
}

// The ledger counts a letter once it is written, so a replay that the broker erases unread is not repeated.
void check_keeps_replays(const std::string& topic, kafka::properties config, console& out) {
  if (const std::string& policy = config["cleanup.policy"]; policy.find("compact") != std::string::npos) {
    throw std::runtime_error{fmt::format(
        "{} has cleanup.policy={}, which erases all but the last replay of each key, so nothing was replayed; set it "
        "to delete",
        topic, policy)};
  }
  for (const char* key : {"retention.ms", "retention.bytes"}) {
    if (config[key].empty() || config[key].starts_with('-')) continue;
    out.note(
        fmt::format("{} has {}={}, so a replay can be deleted before it runs; set it to -1", topic, key, config[key]));
  }
}

}  // namespace

kafka::properties config_of(dead_letter_topic& box, const std::string& topic) {
  try {
    return box.cluster().topic_config(topic);
  } catch (const kafka::cluster_error&) {
    return {};
  }
}

void prepare_ledger(dead_letter_topic& box, const std::string& dead_letter_topic, console& out) {
  const std::string name = ledger_topic(dead_letter_topic);
  box.provide_topic(name, dead_letter_topic);
  const kafka::properties config = config_or_warn(box, name, out);
  for (const auto& [key, needed] :
       {std::pair{"retention.ms", "-1"}, {"retention.bytes", "-1"}, {"cleanup.policy", "delete"}}) {
    const auto found = config.find(key);
    if (found == config.end() || found->second == needed) continue;
    throw std::runtime_error{fmt::format("{} has {}={}, so it would forget which letters were replayed; set it to {}",
                                         name, key, found->second, needed)};
  }
}

void prepare_retry_topic(dead_letter_topic& box, const destination& target, shipment& load, bool dry_run,
                         console& out) {
  if (dry_run && !box.topics().contains(target.topic)) return;
  box.provide_topic(target.topic, target.source);
  check_keeps_replays(target.topic, config_or_warn(box, target.topic, out), out);

  if (load.last_partition < box.topics().at(target.topic)) return;
  const int needed = box.topics().at(target.source);
  if (dry_run) return out.note(fmt::format("a replay would give {} {} partitions", target.topic, needed));
  try {
    box.grow_topic(target.topic, target.source);
    out.note(fmt::format("{} now has {} partitions, as {} has", target.topic, needed, target.source));
  } catch (const kafka::cluster_error& error) {
    load.cannot_grow = fmt::format(
        "the retry topic lacks the original partition ({}); add the partitions, or grant this user ALTER on it",
        error.what());
  }
}

}  // namespace troupe::dlq
