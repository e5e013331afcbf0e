// Entities and tables on Apache Kafka: what the fake cluster cannot show. The chaos run has their faults.
#include <atomic>
#include <thread>
#include <troupe/entity.hpp>
#include <troupe/testing.hpp>

#include "core/base/partitioner.hpp"
#include "core/plan/group_topics.hpp"
#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/monitor.hpp"

namespace troupe::test::on_kafka {
namespace {

using Catch::Matchers::ContainsSubstring;

struct word {
  std::string text;
};
TROUPE_JSON(word, text)

// Keeps its words. "wait" sets a timer that is due at once, and says "rung".
struct scribe_entity {
  using state = std::vector<std::string>;

  static void on(const word& heard, self<scribe_entity>& self) {
    self.state().push_back(heard.text);
    if (heard.text == "wait") self.after("timer", 0s, word{"rung"});
  }
};

word word_of(std::string_view text) { return {std::string{text}}; }

struct running_member {
  running_member(const scene& test, settings config, int partitions = 2)
      : app{config.set("troupe.transactions", "true")},
        scribes{
            app.entity<scribe_entity, word>(test.name, spawn<scribe_entity>(),
                                            {.state = testing::state_in_memory(), .mailbox_partitions = partitions})} {
    scribes.from(test.name, word_of);
    app.start();
  }

  [[nodiscard]] bool has(const std::string& id, const std::vector<std::string>& words) const {
    return eventually([&] { return app.snapshot().ready.ok && scribes.query(id).state == words; });
  }

  consumer app;
  entity_ref<scribe_entity, word> scribes;
};

struct entity_scene : scene {
  void say(const std::string& id, const std::string& text) { cluster.produce(std::vector<output>{{name, id, text}}); }

  const std::string mailbox = core::mailbox_name(name, name);
  const std::string changelog = core::changelog_topic(mailbox, name);
};

}  // namespace

TEST_CASE("any member answers a query, from code and over HTTP with the token") {
  entity_scene test;
  const running_member first{test, observable(test.member())};
  const monitor http{test.log};
  const running_member second{test, test.member()};
  const std::vector<std::string> ids{"a", "b", "c", "d e/f"};
  for (const std::string& id : ids) test.say(id, id);

  for (const std::string& id : ids) CHECK((first.has(id, {id}) && second.has(id, {id})));
  CHECK(first.scribes.query("a").may_be_stale.empty());
  const reply found = http.query(test.name + "?id=d%20e%2Ff");
  CHECK(found.status == 200);
  CHECK(nlohmann::json::parse(found.body).at("state") == std::vector{"d e/f"});
  CHECK(http.query(test.name + "?id=nobody").status == 404);
  CHECK(http.query(test.name + "?id=a", "wrong").status == 401);
  CHECK(http.query(test.name).status == 400);
  CHECK(http.query("other?id=a").status == 400);
}

TEST_CASE("an answer that an open transaction may outdate says so, and holds no probe up") {
  entity_scene test;
  const running_member only{test, observable(test.member())};
  test.say("a", "one");
  REQUIRE(only.has("a", {"one"}));
  transactional_client zombie{test.name};
  zombie.write({test.changelog, "4other", "", {}, core::partition_of("a", 2)});

  const monitor http{test.log};
  std::atomic<bool> is_answered = false;
  const std::jthread asking{[&] { is_answered = http.query(test.name + "?id=a").status == 200; }};
  CHECK(eventually([&] { return http.get("livez").status == 200 && is_answered; }));
  const auto answer = only.scribes.query("a");
  CHECK(answer.state == std::vector<std::string>{"one"});
  CHECK_THAT(answer.may_be_stale, ContainsSubstring("has not ended"));
  zombie.abort();
}

TEST_CASE("a timer waits for a record that is behind a producer's open transaction") {
  entity_scene test;
  test.say("a", "wait");
  transactional_client producer{test.name};
  producer.write({test.name, "b", "open", {}, 0});
  test.say("a", "behind");
  const running_member only{test, test.member()};

  CHECK(eventually([&] {
    const snapshot now = only.app.snapshot();
    return !now.entities.empty() && now.entities[0].overdue.held_by.find("up to offset 3") != std::string::npos;
  }));
  producer.abort();
  CHECK(only.has("a", {"wait", "behind", "rung"}));
}

TEST_CASE("a mailbox keeps its records until they are committed, and its partition count cannot change") {
  entity_scene test;
  test.say("a", "one");
  {
    const running_member first{test, test.member()};
    REQUIRE(first.has("a", {"one"}));
    const topic_partition used{test.mailbox, core::partition_of("a", 2)};
    CHECK(eventually([&] { return test.cluster.log_starts({&used, 1}).at(used) > 0; }));
    CHECK(test.cluster.topic_config(test.mailbox).at("retention.ms") == "-1");
  }
  grow_topic(test.mailbox, 3);
  REQUIRE(eventually([&] { return test.cluster.describe().topics.at(test.mailbox) == 3; }));
  test.say("a", "two");
  running_member changed{test, test.member(), 3};
  CHECK(changed.app.wait() == 1);
  CHECK_THAT(changed.app.failure().value_or(""), ContainsSubstring("would lose their state; set it to 2"));

  const running_member unchanged{test, test.member()};
  CHECK(unchanged.has("a", {"one", "two"}));
  CHECK(test.log.count("only the first 2 are used") > 0);
  CHECK(test.cluster.describe().topics.at(test.changelog) == 2);
}

TEST_CASE("no handler runs before its table is whole, and the table follows its topic, also into a new one") {
  scene test;
  const std::string topic = test.name + "-prices";
  test.produce(1, 1, [](int) { return "order"; });
  consumer app{test.member()};
  const table_ref<word> prices = app.table(topic, word_of);
  std::atomic<int> calls_with_price = 0;
  app.route(test.name, [&](const record&) { calls_with_price += prices.get("last") ? 1 : 0; });
  const auto price_of = [&](const std::string& key) {
    try {
      return prices.get(key).value_or(word{"none"}).text;
    } catch (const std::runtime_error&) {
      return std::string{"loading"};
    }
  };
  test.cluster.create_topic(topic, 2, {{"cleanup.policy", "compact"}});
  transactional_client producer{topic};
  producer.write({topic, "last", "1", {}, 1});
  app.start();
  CHECK(eventually([&] { return app.snapshot().ready.reason == "loading the table " + topic; }));
  REQUIRE(producer.commit());
  REQUIRE(test.catches_up());
  CHECK(calls_with_price == 1);

  test.cluster.grow_topic(topic, 3);
  test.cluster.produce(std::vector<output>{{topic, "last", std::nullopt, {}, 1}, {topic, "new", "2", {}, 2}});
  CHECK(eventually([&] { return price_of("last") == "none" && price_of("new") == "2"; }));

  test.cluster.delete_topic(topic);
  CHECK(test.log.shows("the topic does not exist"));
  CHECK(price_of("new") == "2");
  test.cluster.create_topic(topic, 1, {{"cleanup.policy", "compact"}});
  test.cluster.produce(std::vector<output>{{topic, "anew", "3"}});
  CHECK(eventually([&] { return price_of("anew") == "3" && price_of("new") == "none"; }));
}

}  // namespace troupe::test::on_kafka
