#include "testing/cluster/fake_changelogs.hpp"

#include <map>
#include <stdexcept>
#include <vector>

namespace troupe::testing {

core::changelog_reader::extent fake_changelogs::prepare(const topic_partition& changelog, const std::string& model,
                                                        const std::stop_token& /*stop*/) {
  cluster_.ensure_topic_like(changelog.topic, model);
  return {0, cluster_.partitions.at(changelog).end};
}

void fake_changelogs::read(const topic_partition& changelog, core::offset_range range, const receiver& take,
                           const std::stop_token& /*stop*/) {
  if (cluster_.stable_end(changelog) < range.end) throw std::runtime_error{"a transaction there is still open"};
  const std::map<std::int64_t, output>& records = cluster_.partitions.at(changelog).records;
  std::vector<state_change> changes;
  for (auto next = records.lower_bound(range.begin); next != records.lower_bound(range.end); ++next) {
    changes.push_back({next->second.key.value_or(""), next->second.value});
  }
  take(changes, range.end);
}

}  // namespace troupe::testing
