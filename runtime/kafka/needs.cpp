#include "kafka/needs.hpp"

#include <fmt/core.h>

#include "kafka/handles.hpp"
#include "kafka/log_ids.hpp"

namespace troupe::kafka {

std::vector<std::string> unmet_needs(const core::blueprint& plan) {
  std::vector<std::string> needs;
  if (can_survey()) return needs;
  const auto refuse = [&](const std::string& feature, std::string_view otherwise) {
    needs.push_back(fmt::format("{} needs librdkafka 2.3, and this is {}; upgrade it, or {}", feature,
                                rd_kafka_version_str(), otherwise));
  };
  if (plan.tuning.transactions) refuse("troupe.transactions", "turn it off");
  for (const core::route_plan& route : plan.routes) {
    if (!route.options().retry_topics.empty()) refuse("route " + route.name + ": retry_topics", "leave them out");
    if (route.needs_topic_ids()) {
      refuse("route " + route.name + ": an id from coordinates",
             "give it an inbox with ids from a header or a function");
    }
  }
  return needs;
}

}  // namespace troupe::kafka
