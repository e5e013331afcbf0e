#include "testing/changelog_entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "core/formats/stored_formats.hpp"

namespace troupe::testing {

changelog_entry::changelog_entry(fake_cluster& cluster, const core::consumer_plan& plan, const address& where)
    : cluster_{cluster} {
  const auto refuse = [&](std::string_view why) {
    throw std::invalid_argument{fmt::format("troupe: cannot reach the state of {}: {}", where.topic, why)};
  };
  const std::optional<std::size_t> index = plan.route_of(where.topic);
  if (!index) refuse("no route reads that topic");
  const core::route_plan& route = plan.routes[index.value()];
  if (!route.has_state() || route.options().state.home != state_home::changelog) {
    refuse("its route has no changelog; give it troupe::testing::state_in_memory()");
  }
  cluster.ensure_topic(where.topic);
  source_ = {where.topic, where.partition.value_or(cluster.partition_of(where.topic, where.lane))};
  if (!cluster.partitions.contains(source_)) refuse(fmt::format("it has no partition {}", source_.partition));
  changelog_ = {plan.own_topics.changelog(where.topic), source_.partition};
  cluster.ensure_topic_like(changelog_.topic, where.topic);
  const bool has_lanes = route.options().ordering == ordering::key;
  key_ = core::state_prefix(has_lanes ? core::nullable_bytes{where.lane} : std::nullopt).append(where.name);
}

void changelog_entry::write(std::string value) {
  cluster_.append({changelog_.topic, key_, std::move(value), {}, changelog_.partition});
  if (!cluster_.partitions.at(source_).committed) cluster_.commit({source_, 0});
}

std::optional<std::string> changelog_entry::read() const {
  const auto& records = cluster_.partitions.at(changelog_).records;
  const auto last =
      std::find_if(records.rbegin(), records.rend(), [&](const auto& each) { return each.second.key == key_; });
  return last == records.rend() ? std::nullopt : last->second.value;
}

}  // namespace troupe::testing
