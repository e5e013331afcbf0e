// The poller's intake on Apache Kafka, with the test in place of the actors and the group.
#include "kafka/intake.hpp"

#include <random>
#include <thread>
#include <troupe/troupe.hpp>

#include "kafka/cluster_client.hpp"
#include "kafka/rebalance.hpp"
#include "support/catch.hpp"
#include "support/kafka_address.hpp"

namespace troupe::test {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

struct one_route : supervision_tree {
  explicit one_route(const std::string& topic) : supervision_tree{"app", one_for_one({})} {
    route(topic, [](const record&) {});
  }
};

}  // namespace

// A position beyond the log's end stands for a truncation, which one broker cannot have.
TEST_CASE("after a truncation a partition starts from what is committed, not from where its last actor had come to") {
  const std::string name = "intake-" + std::to_string(std::random_device{}());
  const topic_partition source{name, 0};
  kafka::cluster_client cluster{kafka_bootstrap()};
  cluster.create_topic(name);
  cluster.produce(std::vector<output>(120, {.topic = name, .value = "value"}));
  cluster.commit(name, source, {50, ""});

  one_route tree{name};
  const auto plan = std::make_shared<core::blueprint>();
  REQUIRE(core::draw_up(tree, *plan).empty());

  const core::partition_address first_actor{core::actor_id{1'001}};
  const core::partition_address next_actor{core::actor_id{1'002}};
  std::optional<std::int64_t> resumed_at;
  const core::post_office actors{[&](core::actor_id to, const core::event& what) {
    if (to != next_actor.id || resumed_at) return;
    const auto* fetched =
        std::get_if<core::records_fetched>(&std::get<core::letter>(what).as<core::partition_message>());
    if (fetched != nullptr && fetched->records) resumed_at = fetched->records->records.front().offset;
  }};

  kafka::reporter reports{[](const core::log_line&) {}};
  const kafka::client_ptr client = reports.make_client(RD_KAFKA_CONSUMER,
                                                       {{"bootstrap.servers", kafka_bootstrap()},
                                                        {"group.id", name},
                                                        {"enable.auto.commit", "false"},
                                                        {"enable.partition.eof", "true"},
                                                        {"auto.offset.reset", "latest"}},
                                                       0);
  kafka::intake lines{*client, plan, actors, reports, [] {}};
  lines.add({&source, 1});
  REQUIRE(kafka::answer_assignment(*client, *kafka::make_list({&source, 1})) == RD_KAFKA_RESP_ERR_NO_ERROR);

  kafka::log_register logs;
  const auto start = [&](core::partition_address actor, std::optional<std::int64_t> from) {
    core::assignment read = lines.unread().at(0);
    read.committed = 50;
    lines.announce({read}, logs);
    lines.open({source, read.ticket, actor, false, from});
  };
  const auto serve_until = [&](const auto& reached) {
    for (const auto deadline = clock::now() + 2min; !reached() && clock::now() < deadline;) {
      if (!lines.serve(clock::now())) std::this_thread::sleep_for(5ms);
    }
    return reached();
  };

  start(first_actor, 150);
  REQUIRE(serve_until([&] { return !lines.owns(first_actor, source); }));
  REQUIRE(lines.unread().size() == 1);
  start(next_actor, std::nullopt);
  REQUIRE(serve_until([&] { return resumed_at.has_value(); }));
  CHECK(resumed_at == 50);
  cluster.delete_topic(name);
}

}  // namespace troupe::test
