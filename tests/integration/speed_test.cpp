// What Troupe does for speed must not change what it delivers.
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "support/catch.hpp"
#include "support/scene.hpp"

namespace troupe::test {

TEST_CASE("a fast partition among idle ones moves to a client of its own, and no record is lost or repeated") {
  scene test{8};
  std::atomic<std::int64_t> handled = 0;
  std::atomic<bool> in_order = true;
  consumer app{test.member().set("troupe.budget.bytes", "8000000").set("queued.max.messages.kbytes", "1")};
  app.route(
      test.name,
      [&](const record& each) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});  // Slower than the fetch, so the prefetch fills.
        if (each.offset() != handled++) in_order = false;
      },
      {.ordering = ordering::partition});
  app.start();

  const std::vector burst(60, output{.topic = test.name, .value = std::string(200'000, 'v'), .partition = 3});
  std::int64_t written = 0;
  const auto write_more = [&] {
    test.cluster.produce(burst);
    written += std::ssize(burst);
  };
  REQUIRE(eventually([&] {
    if (written - handled < 2 * std::ssize(burst)) write_more();
    return test.log.count("is now fetched apart") == 1;
  }));
  write_more();
  REQUIRE(test.catches_up());
  CHECK(handled == written);
  CHECK(in_order);
}

TEST_CASE("outputs that are queued partition by partition land where their keys belong, in order") {
  const bool transactions = GENERATE(false, true);
  scene test;
  const std::string out = test.name + "-out";
  const std::string expected = test.name + "-expected";
  test.cluster.create_topic(out, 5);
  test.cluster.create_topic(expected, 5);
  constexpr int each_time = 300;
  const auto output_for = [](const std::string& topic, int number) {
    output made{.topic = topic,
                .key = number % 50 == 0 ? "" : fmt::format("k{}", number % 37),
                .value = std::to_string(number)};
    if (number % 11 == 0) made.headers.push_back({"h", "v"});
    return made;
  };
  consumer app{test.member().set("troupe.transactions", transactions ? "true" : "false")};
  app.route(test.name, [&](const record& given, context& ctx) {
    const int first = static_cast<int>(given.offset()) * each_time;
    for (int number = first; number < first + each_time; ++number) ctx.emit(output_for(out, number));
  });
  app.start();
  std::vector<output> all;
  for (int round = 1; round <= 3; ++round) {  // At first the producer does not know the partitions.
    test.produce(1, 1, [](int /*number*/) { return "go"; });
    REQUIRE(test.catches_up());
    while (std::ssize(all) < round * each_time) all.push_back(output_for(expected, static_cast<int>(all.size())));
  }
  test.cluster.produce(all);

  const auto contents = [&](const std::string& topic) {
    std::vector<std::string> lines;
    for (const kafka::stored_record& each : test.cluster.read_topic(topic)) {
      lines.push_back(fmt::format("{} {} {} {}", each.partition, *each.key, *each.value, each.headers.size()));
    }
    return lines;
  };
  REQUIRE(eventually([&] { return contents(out).size() >= all.size(); }));
  CHECK(contents(out) == contents(expected));
}

TEST_CASE("several scheduler threads keep each key's order through outputs, a sink and a rebalance") {
  scene test{6};
  test.cluster.create_topic(test.name + "-out", 3);
  constexpr int records = 3'000;
  test.produce(records, 40, [](int number) { return std::to_string(number); });
  std::atomic<int> items = 0;
  const auto start_member = [&] {
    auto app = std::make_unique<consumer>(test.member().set("troupe.scheduler.threads", "4"));
    const auto sink =
        app->sink<int>("numbers", [&](std::span<const int> batch) { items += static_cast<int>(batch.size()); });
    app->route(test.name,
               [&, sink](const record& given, context& ctx) {
                 ctx.forward(test.name + "-out");
                 ctx.send(sink, static_cast<int>(given.offset()));
               },
               {.concurrency = 4, .rate_limit = {.per_second = 1'500, .burst = 20}});
    app->start();
    return app;
  };
  const auto first = start_member();
  REQUIRE(eventually([&] { return items > 0; }));
  const auto second = start_member();
  REQUIRE(test.catches_up());

  CHECK(items == records);
  std::map<std::string, std::vector<int>> by_key;
  for (const auto& each : test.cluster.read_topic(test.name + "-out"))
    by_key[*each.key].push_back(std::stoi(*each.value));
  CHECK(by_key.size() == 40);
  for (const auto& [key, numbers] : by_key) CHECK((numbers.size() == records / 40 && std::ranges::is_sorted(numbers)));
}

}  // namespace troupe::test
