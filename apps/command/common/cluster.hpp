// A command's first request to the cluster.
#pragma once

#include <fmt/core.h>

#include "command/common/text.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::command {

/// Describes the cluster, or throws `kafka::cluster_error` with the cause and the settings to check.
inline kafka::cluster_description reach_cluster(kafka::cluster_client& cluster) {
  try {
    return cluster.describe();
  } catch (const kafka::cluster_error& error) {
    throw kafka::cluster_error{fmt::format("{}; {}", error.what(), connection_hint)};
  }
}

}  // namespace troupe::command
