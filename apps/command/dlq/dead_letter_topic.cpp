#include "command/dlq/dead_letter_topic.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "command/common/cluster.hpp"
#include "config/text.hpp"

namespace troupe::dlq {
namespace {

std::map<std::string, int> find_topics(kafka::cluster_client& cluster, const std::string& needed) {
  std::map<std::string, int> topics = command::reach_cluster(cluster).topics;
  if (topics.contains(needed)) return topics;
  std::vector<std::string> names;
  for (const auto& [name, partitions] : topics) names.push_back(name);
  const auto meant = config::nearest(needed, names);
  throw std::runtime_error{fmt::format("the topic {} does not exist, or this user may not see it{}", needed,
                                       meant ? fmt::format("; did you mean {}?", *meant) : "")};
}

}  // namespace

dead_letter_topic::dead_letter_topic(const request& asked)
    : asked_{asked},
      cluster_{asked.settings.consumer, asked.timeout},
      topics_{find_topics(cluster_, asked.topic)},
      scanner_{asked.settings.consumer, asked.timeout},
      reader_{asked.settings.consumer, asked.timeout} {
  const int partitions = topics_.at(asked.topic);
  for (const stretch& each : asked.wanted.stretches) {
    if (each.partition < partitions) continue;
    throw usage_error{fmt::format("--offsets names partition {}, but the last of {} is {}; write PARTITION:OFFSET",
                                  each.partition, asked.topic, partitions - 1)};
  }
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    ranges_.push_back(asked.wanted.narrow(partition, scanner_.extent({asked.topic, partition})));
  }
}

void dead_letter_topic::scan(const std::function<void(letter)>& visit, console* bar, const std::stop_token& stop) {
  std::int64_t total = 0;
  for (const core::offset_range& range : ranges_) total += range.end - range.begin;
  std::int64_t behind = 0;
  std::int32_t partition = 0;
  for (const core::offset_range& range : ranges_) {
    const auto take = [&](kafka::stored_record record) {
      if (bar != nullptr) bar->progress("reading", behind + record.offset - range.begin + 1, total);
      letter next = read_letter(std::move(record));
      if (asked_.wanted.accepts(next)) visit(std::move(next));
      return !stop.stop_requested();
    };
    if (stop.stop_requested() || !scanner_.read({asked_.topic, partition++}, range, take)) break;
    behind += range.end - range.begin;
  }
  if (bar != nullptr) bar->clear_progress();
}

ledger dead_letter_topic::read_ledger() {
  const std::string name = ledger_topic(asked_.topic);
  ledger read;
  const auto take = [&](const kafka::stored_record& record) {
    if (read.apply(record.value.value_or(""))) return true;
    throw std::runtime_error{fmt::format(
        "the entry at {}:{} of {} is damaged or a later Troupe's; use that Troupe, or delete the topic to count "
        "every letter as not replayed",
        record.partition, record.offset, name)};
  };
  for (std::int32_t partition = 0; topics_.contains(name) && partition < topics_.at(name); ++partition) {
    reader_.read({name, partition}, reader_.extent({name, partition}), take);
  }
  for (const auto& [partition, seen] : read.witnesses()) {
    if (still_holds(partition, seen)) continue;
    throw std::runtime_error{fmt::format(
        "{0} was made anew or cut short: the letter that was replayed from {1} is no longer there; delete the topic "
        "{2} to count every letter of {0} as not replayed",
        asked_.topic, to_string({partition, seen.offset}), name)};
  }
  return read;
}

ledger dead_letter_topic::read_ledger_or_warn(console& out) {
  try {
    return read_ledger();
  } catch (const std::runtime_error& error) {
    out.note(fmt::format("no letter is shown as replayed: {}", error.what()));
    return {};
  }
}

void dead_letter_topic::provide_topic(const std::string& topic, const std::string& model) {
  if (!topics_.contains(topic)) topics_.emplace(topic, cluster_.provide_topic(topic, model));
}

void dead_letter_topic::grow_topic(const std::string& topic, const std::string& model) {
  cluster_.grow_topic(topic, topics_.at(model));
  topics_.at(topic) = topics_.at(model);
}

// A witness that has expired took all that the ledger says of its partition with it.
bool dead_letter_topic::still_holds(std::int32_t partition, const witness& seen) {
  if (partition < 0 || partition >= topics_.at(asked_.topic)) return false;
  const core::offset_range extent = reader_.extent({asked_.topic, partition});
  if (seen.offset < extent.begin) return true;
  return seen.offset < extent.end &&
         reader_.read({asked_.topic, partition}, {seen.offset, seen.offset + 1}, [&](kafka::stored_record record) {
           return read_letter(std::move(record)).checksum == seen.checksum;
         });
}

}  // namespace troupe::dlq
