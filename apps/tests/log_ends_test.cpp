// How `troupe lag` learns the ends of logs while brokers fail.
#include <vector>

#include "kafka/tools/cluster_client.hpp"
#include "kafka/tools/embedded_broker.hpp"
#include "support/catch.hpp"

namespace troupe::kafka {
namespace {

TEST_CASE("the ends of logs are asked for again while a leader moves") {
  embedded_broker broker;
  broker.create_topic("orders", 2);
  cluster_client cluster{broker.bootstrap()};
  cluster.produce(std::vector<output>{{.topic = "orders", .value = "1", .partition = 1}});
  broker.push_errors(request::list_offsets, broker_error::not_leader, 2);

  const auto ends = cluster.log_ends({"orders", "missing"});
  REQUIRE(ends.size() == 2);
  CHECK(ends.at({"orders", 0}).offset == 0);
  CHECK(ends.at({"orders", 1}).offset == 1);
}

TEST_CASE("each broker gets one request for ends, and its failure costs only its own") {
  embedded_broker broker{2};
  broker.create_topic("orders", 1'000);
  cluster_client cluster{broker.bootstrap()};
  broker.push_errors(request::list_offsets, broker_error::topic_authorization_failed);

  int unknown = 0;
  for (const auto& [source, end] : cluster.log_ends({"orders"})) {
    if (!end.offset && end.problem.ends_with("Topic authorization failed")) ++unknown;
  }
  CHECK(unknown > 300);  // The embedded broker picks the leaders.
  CHECK(unknown < 700);
}

}  // namespace
}  // namespace troupe::kafka
