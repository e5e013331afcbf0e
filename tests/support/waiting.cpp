#include "support/waiting.hpp"

#include <thread>

namespace troupe::test {

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (; !condition(); std::this_thread::sleep_for(20ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

bool commits(kafka::cluster_client& cluster, const std::string& group, const topic_partition& partition,
             std::int64_t offset) {
  return eventually([&] {
    const auto found = cluster.committed(group, partition.topic).at(static_cast<std::size_t>(partition.partition));
    return found && found->offset == offset;
  });
}

}  // namespace troupe::test
