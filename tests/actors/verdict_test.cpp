// A verdict of quarantine needs proof that other records get through.
#include <memory>

#include "actors/mortal.hpp"

namespace troupe::test {
namespace {

constexpr const char* killed_from_outside = "being killed whatever it runs";

// Gives each partition 24 records, of its lanes by turns. Returns how many there are.
std::size_t fill(mortal& app, int partitions, int lanes) {
  app.cluster.create_topic("in", partitions);
  const int count = 24 * partitions;
  for (int number = 0; number < count; ++number) {
    app.cluster.append({.topic = "in",
                        .key = std::to_string(number / partitions % lanes),
                        .value = std::to_string(number),
                        .partition = number % partitions});
  }
  return static_cast<std::size_t>(count);
}

// Restarts the consumer after each death, and returns whether there were that many.
bool dies(mortal& app, int times) {
  for (; times > 0 && app.run_until([&] { return app.dead; }); --times) {
    app.dead = false;
    app.crash();
  }
  app.advance(1s);
  return times == 0;
}

std::set<std::string> dead_letters(const mortal& app) {
  const strings all = app.values("in-dlt");
  return {all.begin(), all.end()};
}

}  // namespace

TEST_CASE("a kill every 4 s convicts no record of a handler that takes 3 s, and all are handled once that stops",
          "[heavy]") {
  const auto start_up = GENERATE(0ms, 500ms, 900ms, 1'500ms, 3'500ms);
  const int partitions = GENERATE(1, 3);
  const auto [lanes, in_flight] = GENERATE(table<int, int>({{1, 1}, {12, 1}, {12, 4}}));
  CAPTURE(start_up.count(), partitions, lanes, in_flight);
  mortal app;
  const auto handle = [&](const record& r, completion pending) {
    const auto call = std::make_shared<completion>(std::move(pending));
    app.scheduler.schedule(app.scheduler.now() + 3s, [&app, call, value = std::string{r.value()}] {
      app.handled.insert(value);
      call->finish();
    });
  };
  app.route("in", handle, {.in_flight = in_flight});
  const std::size_t records = fill(app, partitions, lanes);
  for (int kill = 0; kill < 40; ++kill) {
    app.advance(4s - start_up);
    app.crash();
  }
  app.advance(1s);
  CHECK(app.values("in-dlt").empty());
  CHECK(app.logged(killed_from_outside) > 0);
  CHECK(std::ranges::any_of(app.read_status().partitions, [](const partition_snapshot& each) {
    return each.waiting_for.find("liveness probe") != std::string::npos;
  }));

  CHECK(app.settle());
  CHECK(app.handled.size() == records);
  CHECK(app.values("in-dlt").empty());
  app.advance(1min);
  CHECK(app.marks() == core::evidence{.open = true});
}

TEST_CASE("the wait of an accused record grows with the time between the kills") {
  mortal app;
  const auto handle = [&](const record&, completion pending) {
    app.scheduler.schedule(app.scheduler.now() + 25s,
                           [call = std::make_shared<completion>(std::move(pending))] { call->finish(); });
  };
  app.route("in", handle, {.in_flight = 1});
  app.produce(distinct_keys(100));
  app.inherit({.level = core::suspicion::windowed});
  for (int kill = 0; kill < 20; ++kill) {
    app.advance(40s);
    app.crash();
  }
  CHECK_FALSE(app.marks().kills.empty());
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a process that dies in every call loses three records at most, and says why", "[heavy]") {
  const auto [partitions, lanes, lost] = GENERATE(table<int, int, std::size_t>({{1, 1, 3}, {3, 1, 3}, {1, 12, 0}}));
  const bool in_the_sink = GENERATE(false, true);
  CAPTURE(partitions, lanes, in_the_sink);
  mortal app;
  bool mended = false;
  const auto write = [&](batch rows) {
    if (!mended) return app.die();
    app.handled.insert(rows.begin(), rows.end());
  };
  const auto rows = app.sink<std::string>("rows", write);
  app.route("in", [&](const record& r, context& ctx) {
    if (!mended && !in_the_sink) app.die();
    ctx.send(rows, std::string{r.value()});
  });
  const std::size_t records = fill(app, partitions, lanes);
  REQUIRE(dies(app, 80));
  CHECK(dead_letters(app).size() == lost);
  CHECK(app.logged(killed_from_outside) > 0);
  CHECK_THAT(app.waiting_for(), ContainsSubstring(killed_from_outside) && ContainsSubstring("memory limit"));

  mended = true;
  CHECK(app.settle());
  CHECK(dead_letters(app).size() == lost);
  CHECK(app.handled.size() == records - lost);
}

TEST_CASE("any number of killers in one lane are convicted if a record succeeds after every third") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce(strings(12, "a"));
  app.killers = {"a0", "a1", "a2", "a4", "a5", "a6", "a8", "a9", "a10"};
  CHECK(app.deaths_to_finish() <= 6 * 9);
  CHECK(dead_letters(app) == app.killers);
}

TEST_CASE("adjacent killers are all convicted, on the proof of records that ran before their turn") {
  mortal app{{}, GENERATE(range<std::uint64_t>(0, 3))};
  app.route("in", [&](const record& r) { app.handle(r); }, {.concurrency = 4});
  app.produce(distinct_keys(100));
  for (std::size_t place = 40; place < 48; ++place) app.killers.insert(*app.in().records.at(place).value);
  CHECK(app.deaths_to_finish() <= 6 * 8);
  CHECK(dead_letters(app) == app.killers);
  CHECK(app.handled.size() == 92);
}

TEST_CASE("a fourth killer in a row waits until a record of its route succeeds, or an operator lets it go") {
  mortal app;
  app.cluster.create_topic("in", 2);
  app.cluster.create_topic("other", 1);
  for (const char* topic : {"in", "other"}) app.route(topic, [&](const record& r) { app.handle(r); });
  app.produce(strings(4, "a"));
  app.killers = {"a0", "a1", "a2", "a3"};
  REQUIRE(dies(app, 30));
  app.cluster.append({.topic = "other", .value = "proves nothing"});
  REQUIRE(dies(app, 3));
  REQUIRE(dead_letters(app) == std::set<std::string>{"a0", "a1", "a2"});
  CHECK(app.read_status().partitions.at(0).waits_on == wait_cause::quarantine);

  const bool by_operator = GENERATE(false, true);
  if (by_operator) {
    app.advance(50s);
    app.scheduler.message_sender().send(core::registered::coordinator, core::steer_record{{"in", 0}, 3, true});
  } else {
    app.cluster.append({.topic = "in", .value = "good", .partition = 1});
  }
  CHECK(app.deaths_to_finish() == (by_operator ? 0 : 1));
  CHECK(dead_letters(app) == app.killers);
  CHECK_FALSE(dies(app, 1));
  CHECK_FALSE(app.quarantined());
}

TEST_CASE("a good record that is accused beside killers gets its turn, and is the proof against them") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce({"a", "b", "c", "d"});
  app.inherit({.kills = {{0, 1}, {1, 1}, {2, 1}, {3, 1}}});
  app.killers = {"a0", "b1", "c2"};
  CHECK(app.deaths_to_finish() == 6);
  CHECK(dead_letters(app) == app.killers);
}

TEST_CASE("an accused record waits in its lane while others run, and then gets another run") {
  mortal app;
  app.tuning.quarantine_kills = GENERATE(1U, 2U);
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce({"a", "a", "b"});
  app.inherit({.open = true, .level = core::suspicion::isolated, .horizon = 3, .step = 1, .window = {{0, 1}}});
  app.advance(4s);
  CHECK(app.handled == std::set<std::string>{"b2"});
  CHECK_THAT(app.waiting_for(), ContainsSubstring("in[0]@0: the process died while this record ran alone"));
  CHECK(app.settle(5s));
  CHECK(app.handled.size() == 3);
}

TEST_CASE("an accused record runs again though its lane keeps the other suspects from being fetched") {
  mortal app;
  app.tuning.budget_records = 8;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce(strings(100, "a"));
  app.inherit({.level = core::suspicion::isolated, .horizon = 100, .step = 32, .kills = {{0, 1}}});
  CHECK(app.settle());
  CHECK(app.handled.size() == 100);
}

TEST_CASE("when no more records can be accused, those that are still get their turns") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce(distinct_keys(70));
  core::evidence found;
  for (std::int64_t offset = 0; std::cmp_less(offset, core::most_accused); ++offset) found.kills[offset] = 1;
  app.inherit(found);
  app.killers = {"k64-64", "k65-65"};
  CHECK(app.deaths_to_finish() <= 12);
  CHECK(dead_letters(app) == app.killers);
}

TEST_CASE("a verdict outlasts an abort of the transaction that has its dead letter") {
  mortal app;
  app.use_transactions();
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce({"a", "b", "c"});
  app.killers = {"b1"};
  int aborts = 0;
  app.poller().on_commit = [&](const core::commit_order& order) {
    const bool has_dead_letter = !order.entries.empty() && !order.entries.front().outputs.empty();
    return has_dead_letter && aborts++ == 0 ? "aborted" : "";
  };
  app.deaths_until([&] { return aborts > 0; });
  CHECK(app.deaths_to_finish() == 0);
  CHECK(app.values("in-dlt") == strings{"b1"});
}

}  // namespace troupe::test
