// The embedded broker, for the faults that a real one cannot be told to have.
#pragma once

#include "kafka/tools/embedded_broker.hpp"
#include "support/scene.hpp"

namespace troupe::test {

/// Has the topic `in`, which the group `group` reads.
struct faulty_cluster {
  explicit faulty_cluster(int partitions = 1) { broker.create_topic("in", partitions); }

  [[nodiscard]] settings member() const {
    return log.member_of("group", broker.bootstrap())
        .set("session.timeout.ms", "6000")
        .set("heartbeat.interval.ms", "100");
  }
  void produce(std::size_t count) { cluster.produce(std::vector<output>(count, {.topic = "in", .value = "v"})); }
  [[nodiscard]] bool commits(std::int64_t offset) { return test::commits(cluster, "group", {"in", 0}, offset); }

  kafka::embedded_broker broker;
  kafka::cluster_client cluster{broker.bootstrap()};
  log_capture log;
};

}  // namespace troupe::test
