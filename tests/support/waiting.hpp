// How tests wait for conditions.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "kafka/tools/cluster_client.hpp"

namespace troupe::test {

using namespace std::chrono_literals;

/// Whether `condition` comes true. The limit only ends a test that has failed.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit = 120s);

/// Whether `group` comes to commit `offset`.
[[nodiscard]] bool commits(kafka::cluster_client& cluster, const std::string& group, const topic_partition& partition,
                           std::int64_t offset);

}  // namespace troupe::test
