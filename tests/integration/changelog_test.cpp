// A route never runs on state that is partial, or that has counted its records already. On Apache Kafka.
#include <troupe/testing.hpp>

#include "core/plan/group_topics.hpp"
#include "support/catch.hpp"
#include "support/guest.hpp"
#include "support/segment.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;

// Counts its records, and emits each count.
struct counter : scene {
  counter() { cluster.create_topic(out); }

  [[nodiscard]] std::unique_ptr<consumer> start(settings config) const {
    auto app = std::make_unique<consumer>(config.set("troupe.transactions", "true"));
    const auto count = [this](const record&, context& ctx) {
      const std::string total = std::to_string(std::stoi(ctx.state().get("count").value_or("0")) + 1);
      ctx.state().put("count", total);
      ctx.emit(out, "", total);
    };
    app->route(name, count, {.state = testing::state_in_memory()});
    app->start();
    return app;
  }
  // Adds so many records, and returns the last count.
  int count(int more, const settings& config) {
    produce(more, 1, [](int) { return "click"; });
    const auto app = start(config);
    REQUIRE(catches_up());
    return std::stoi(*cluster.read_topic(out).back().value);
  }
  // Why a new member runs nothing. Empty if it does.
  std::string refusal(const settings& config) {
    produce(1, 1, [](int) { return "click"; });
    const auto app = start(config);
    std::string why;
    REQUIRE(eventually([&] {
      for (const partition_snapshot& each : app->snapshot().partitions) why = each.waiting_for;
      return why.find("cannot load") != std::string::npos || lag() == 0;
    }));
    return why;
  }
  // A user who may read and write, and no more.
  [[nodiscard]] settings guest() const {
    for (const right each : {right::read, right::write}) allow_guest(each, name);
    return as_guest(member(kafka_sasl_bootstrap()));
  }

  const std::string out = name + "-out";
  const std::string changelog = core::changelog_topic(name, name);
};

}  // namespace

TEST_CASE("after the group's offsets are rewound, state counts no record again, and each way on works") {
  counter test;
  REQUIRE(test.count(10, test.member()) == 10);
  test.cluster.commit(test.name, {test.name, 0}, {4, ""});
  REQUIRE_THAT(test.refusal(test.member()), ContainsSubstring("those from 4 on would count twice") &&
                                                ContainsSubstring("to start afresh, delete " + test.changelog) &&
                                                ContainsSubstring("reset this partition to offset 10") &&
                                                ContainsSubstring("troupe.state.recount=true"));
  CHECK(test.cluster.read_topic(test.out).size() == 10);

  test.cluster.commit(test.name, {test.name, 0}, {10, ""});
  CHECK(test.count(0, test.member()) == 11);

  test.cluster.commit(test.name, {test.name, 0}, {4, ""});
  CHECK(test.count(0, test.member().set("troupe.state.recount", "true")) == 18);

  test.cluster.delete_topic(test.changelog);
  test.cluster.commit(test.name, {test.name, 0}, {0, ""});
  CHECK(test.count(0, test.member()) == 11);
}

TEST_CASE("a changelog that would delete old state is refused, though its settings may not be read") {
  counter test;
  test.cluster.create_topic(test.changelog);
  const settings config = GENERATE(false, true) ? test.guest() : test.member();
  REQUIRE_THAT(test.refusal(config), ContainsSubstring("set its cleanup.policy to compact alone"));
  set_topic_config(test.changelog, "cleanup.policy", "compact");
  CHECK(test.count(2, config) == 3);
  CHECK(test.count(2, config) == 5);
}

TEST_CASE("a route does not run on a changelog that has lost records, is damaged or is gone") {
  counter test;
  test.cluster.create_topic(test.changelog, 1, {{"cleanup.policy", "compact"}});
  REQUIRE(test.count(3, test.member()) == 3);

  SECTION("lost records") {
    set_topic_config(test.changelog, "cleanup.policy", "compact,delete");
    delete_records_before({test.changelog, 0}, 1);
    CHECK_THAT(test.refusal(test.guest()), ContainsSubstring("has lost its records before offset 1"));
  }
  SECTION("damaged") {
    flip_a_bit(first_segment(test.changelog), 75);
    CHECK_THAT(test.refusal(test.member()), ContainsSubstring("cannot read " + test.changelog));
  }
  SECTION("gone") {
    test.cluster.delete_topic(test.changelog);
    REQUIRE_THAT(test.refusal(test.member()), ContainsSubstring("it has had state"));
    test.cluster.commit(test.name, {test.name, 0}, {3, ""});
    CHECK(test.count(0, test.member()) == 1);
  }
}

TEST_CASE("a changelog that has been compacted is restored") {
  counter test;
  test.cluster.create_topic(test.changelog, 1,
                            {{"cleanup.policy", "compact"}, {"segment.ms", "100"}, {"min.cleanable.dirty.ratio", "0"}});
  int total = 0;
  REQUIRE(eventually([&] {
    total += 1;
    REQUIRE(test.count(1, test.member()) == total);
    return test.cluster.read_topic(test.changelog).front().offset > 0;
  }));
  CHECK(test.count(1, test.member()) == total + 1);
}

}  // namespace troupe::test
