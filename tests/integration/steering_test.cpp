// The control topic and `troupe.until.end`, on Apache Kafka.
#include <atomic>

#include "core/plan/group_topics.hpp"
#include "core/steering/control_records.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"
#include "support/segment.hpp"

namespace troupe::test {

TEST_CASE("a damaged batch of orders is reported, and the orders after it are obeyed") {
  scene test;
  const std::string control = core::control_topic_name(test.name);
  test.cluster.create_topic(control, 2, {{"cleanup.policy", "compact"}});
  const auto order = [&](core::group_order::kind what) {
    const core::control_record written = core::to_record(core::group_order{what, test.name});
    return output{control, written.key, written.value, {}, written.partition};
  };
  test.cluster.produce(std::vector(3, order(core::group_order::kind::resume)));
  test.cluster.produce(std::vector(1, order(core::group_order::kind::pause)));
  flip_a_bit(first_segment(control), 70);

  consumer app{test.member()};
  app.route(test.name, [](const record&) {});
  app.start();
  CHECK(eventually([&] { return app.snapshot().ready.ok; }));
  CHECK(app.snapshot().routes.at(0).paused);
  CHECK(test.log.shows("a damaged batch of partition 0 is ignored"));
  test.cluster.delete_topic(control);
}

TEST_CASE("a run to the end waits for its records' retry copies") {
  using namespace std::chrono_literals;
  scene test{2};
  test.produce(10, 10, numbered);
  std::atomic<int> successes = 0;
  settings config = test.member();
  consumer app{config.set("troupe.until.end", "true").set("troupe.transactions", GENERATE("false", "true"))};
  const auto handle = [&](const record& /*given*/, context& ctx) {
    if (ctx.attempt() == 1) return retry("later");
    ++successes;
    return done;
  };
  app.route(test.name, handle, {.retry = {.attempts = 1}, .retry_topics = {2s}});
  app.start();
  CHECK(app.wait() == 0);
  CHECK(successes == 10);
}

}  // namespace troupe::test
