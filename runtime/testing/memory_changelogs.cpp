#include "testing/memory_changelogs.hpp"

#include <map>
#include <vector>

namespace troupe::testing {

core::changelog_reader::extent memory_changelogs::prepare(const topic_partition& changelog, const std::string& model,
                                                          const std::stop_token& /*stop*/) {
  broker_.ensure_topic_like(changelog.topic, model);
  return {0, broker_.partitions.at(changelog).end};
}

void memory_changelogs::read(const topic_partition& changelog, core::offset_range range, const receiver& take,
                             const std::stop_token& /*stop*/) {
  const std::map<std::int64_t, output>& records = broker_.partitions.at(changelog).records;
  std::vector<state_change> changes;
  for (auto next = records.lower_bound(range.begin); next != records.lower_bound(range.end); ++next) {
    changes.push_back({next->second.key.value_or(""), next->second.value});
  }
  take(changes, range.end);
}

}  // namespace troupe::testing
