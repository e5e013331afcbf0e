#include "kafka/subscription.hpp"

#include <fmt/core.h>

#include <vector>

namespace troupe::kafka {

list_ptr subscription_of(const core::blueprint& plan) {
  std::vector<topic_partition> topics;
  for (const core::route_plan& route : plan.routes) {
    const detail::subscription& own = route.spec->topics;
    for (const std::string& name : own.names) topics.push_back({name, RD_KAFKA_PARTITION_UA});
    if (own.regex) topics.push_back({fmt::format("^({})$", *own.regex), RD_KAFKA_PARTITION_UA});
  }
  return make_list(topics);
}

bool speaks_kip_848(const properties& settings) { return !settings.contains("session.timeout.ms"); }

std::chrono::milliseconds time_to_be_forgotten(const properties& settings) {
  const bool is_remembered = settings.contains("group.instance.id") && !speaks_kip_848(settings);
  return std::chrono::milliseconds{is_remembered ? std::stoi(settings.at("session.timeout.ms")) : 0};
}

}  // namespace troupe::kafka
