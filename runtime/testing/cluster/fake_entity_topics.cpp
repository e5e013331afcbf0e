#include "testing/cluster/fake_entity_topics.hpp"

#include <algorithm>

namespace troupe::testing {

void fake_entity_topics::prepare(const core::mailbox_topic& mailbox, const std::string& changelog,
                                 const std::string& /*model*/) {
  const std::map<std::string, std::int32_t> counts = cluster_.partition_counts();
  const auto count_of = [&](const std::string& topic) {
    return counts.contains(topic) ? std::optional{counts.at(topic)} : std::nullopt;
  };
  core::check_partitions(mailbox, count_of(mailbox.name).value_or(mailbox.partitions), count_of(changelog));
  if (!count_of(mailbox.name)) cluster_.create_topic(mailbox.name, mailbox.partitions);
  cluster_.ensure_topic_like(changelog, mailbox.name);
}

core::source_positions fake_entity_topics::survey(const std::vector<std::string>& topics) {
  core::source_positions found;
  for (const auto& [source, log] : cluster_.partitions) {
    if (std::ranges::count(topics, source.topic) > 0) found[source] = {log.end, log.committed.value_or(0)};
  }
  return found;
}

void fake_entity_topics::delete_before(const std::map<topic_partition, std::int64_t>& offsets) {
  for (const auto& [source, offset] : offsets) {
    std::int64_t& start = cluster_.partitions.at(source).start;
    start = std::max(start, offset);
  }
}

core::last_change fake_entity_topics::search(const topic_partition& changelog, const std::string& key,
                                             std::int64_t first) {
  const auto log = cluster_.partitions.find(changelog);
  if (log == cluster_.partitions.end()) return {};
  const std::map<std::int64_t, output>& records = log->second.records;
  const auto end = std::make_reverse_iterator(records.lower_bound(first));
  const auto last = std::find_if(records.rbegin(), end, [&](const auto& each) { return each.second.key == key; });
  return last == end ? core::last_change{} : core::last_change{true, last->second.value};
}

}  // namespace troupe::testing
