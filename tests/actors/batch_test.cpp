// Handlers that take many records at once.
#include <map>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

using records = std::span<const record>;

offsets offsets_of(records given) {
  offsets all;
  for (const record& each : given) all.push_back(each.offset());
  return all;
}

bool has_key(records given, std::string_view key) { return std::ranges::count(given, key, &record::key) > 0; }

}  // namespace

TEST_CASE("a batch leaves when it is full, and otherwise after its linger") {
  rig app;
  std::vector<offsets> calls;
  app.route("in", [&](records given) { calls.push_back(offsets_of(given)); }, {.batch = {.records = 4, .linger = 1s}});
  app.produce({"a", "a", "b"});
  app.advance(500ms);
  CHECK(calls.empty());
  app.produce({"a", "c"});
  app.advance(1ms);
  CHECK(calls == std::vector<offsets>{{0, 1, 2, 3}});
  app.advance(500ms);
  CHECK(calls == std::vector<offsets>{{0, 1, 2, 3}, {4}});
}

TEST_CASE("a batch keeps to its bytes, but one large record fits") {
  rig app;
  std::vector<offsets> calls;
  app.route("in", [&](records given) { calls.push_back(offsets_of(given)); }, {.batch = {.bytes = 100, .linger = 1h}});
  for (const std::size_t size : {40U, 40U, 40U, 500U, 10U})
    app.cluster.append({.topic = "in", .value = std::string(size, 'v')});
  REQUIRE(app.settle(5s));
  CHECK(calls == std::vector<offsets>{{0, 1}, {2}, {3}, {4}});
}

TEST_CASE("a batch does not linger for records that its mailbox has no room for") {
  rig app;
  app.tuning.budget_records = 10;
  app.route("in", [](records) {}, {.batch = {.linger = 1h}});
  app.produce(distinct_keys(100));
  CHECK(app.settle(5s));
}

TEST_CASE("each record of a batch has its own outcome and outputs") {
  rig app;
  std::vector<offsets> calls;
  app.route("in", [&](records given, batch_context& ctx) {
    calls.push_back(offsets_of(given));
    for (std::size_t index = 0; index < given.size(); ++index) {
      ctx.at(index).emit("out", given[index].key(), given[index].value());
      if (given[index].offset() == 0) ctx.answer(index, reject("bad"));
      if (given[index].offset() == 1 && ctx.at(index).attempt() == 1) ctx.answer(index, retry("busy"));
    }
  });
  app.produce({"a", "b", "a", "b", "c"});
  REQUIRE(app.settle());
  // A handler may skip the records behind a failed one, so they run again.
  CHECK(calls == std::vector<offsets>{{0, 1, 2, 3, 4}, {2}, {1, 3}});
  CHECK(app.values("out") == strings{"c4", "a2", "b1", "b3"});
  CHECK(app.values("in-dlt") == strings{"a0"});
}

TEST_CASE("what a batch handler returns applies to the records that it has not answered") {
  rig app;
  std::map<std::int64_t, int> calls;
  app.route("in", [&](records given, batch_context& ctx) {
    const bool is_first = calls.empty();
    for (const record& each : given) ++calls[each.offset()];
    if (!is_first) return done;
    ctx.answer(0, done);
    return unavailable("the database went away");
  });
  app.produce({"a", "b", "c", "d"});
  REQUIRE(app.settle());
  CHECK(calls == std::map<std::int64_t, int>{{0, 1}, {1, 2}, {2, 2}, {3, 2}});
}

TEST_CASE("a batch that fails as a whole is halved until the guilty record stands alone") {
  enum class failing : std::uint8_t { by_throwing, by_answer, by_deadline };
  const auto how = GENERATE(failing::by_throwing, failing::by_answer, failing::by_deadline);
  const auto place = GENERATE(0U, 77U, 255U);
  rig app;
  int calls = 0;
  std::vector<int> attempts_alone;
  std::map<std::string, offsets> written;
  const auto write = [&](records given, batch_context& ctx) {
    ++calls;
    if (has_key(given, "bad")) {
      if (given.size() == 1) attempts_alone.push_back(ctx.at(0).attempt());
      if (how == failing::by_throwing) throw std::runtime_error{"constraint"};
      if (how == failing::by_answer) return retry("constraint");
      app.advance(1'500ms);
      return done;
    }
    for (std::size_t index = 0; index < given.size(); ++index) {
      CHECK(ctx.at(index).attempt() == 1);
      written[std::string{given[index].key()}].push_back(given[index].offset());
    }
    return done;
  };
  app.route("in", write, {.deadline = 1s});
  strings keys;
  for (std::size_t index = 0; index < 256; ++index) keys.push_back(index == place ? "bad" : std::to_string(index % 7));
  app.produce(keys);
  REQUIRE(app.settle());

  CHECK(app.values("in-dlt") == strings{"bad" + std::to_string(place)});
  CHECK(attempts_alone == std::vector{1, 2, 3});
  CHECK(calls <= 30);
  std::size_t total = 0;
  for (const auto& [key, order] : written) {
    CHECK(std::ranges::is_sorted(order));
    total += order.size();
  }
  CHECK(total == 255);
}

TEST_CASE("the halves of a batch wait for as long as it asked") {
  rig app;
  int calls = 0;
  app.route("in", [&](records) { return ++calls == 1 ? retry("429", 1min) : done; });
  app.produce(distinct_keys(10));
  app.advance(59s);
  CHECK(calls == 1);
  CHECK(app.settle(3s));
}

TEST_CASE("batches that run side by side share no lane") {
  rig app;
  std::map<std::string, std::int64_t> next;
  int overlaps = 0;
  int running = 0;
  const auto write = [&](records given) {
    overlaps += running++ > 0 ? 1 : 0;
    if (running < 3) app.advance(5ms);
    for (const record& each : given)
      CHECK(std::exchange(next[std::string{each.key()}], each.offset() + 1) <= each.offset());
    --running;
  };
  app.route("in", write, {.concurrency = 3, .batch = {.records = 10}});
  strings keys;
  for (int index = 0; index < 300; ++index) keys.push_back(std::to_string(index * index % 23));
  app.produce(keys);
  REQUIRE(app.settle());
  CHECK(overlaps > 0);
}

TEST_CASE("an outage that makes batches throw costs no dead letter") {
  rig app;
  bool down = true;
  int calls = 0;
  app.route("in", [&](records) {
    ++calls;
    if (down) throw std::runtime_error{"no connection"};
  });
  app.produce(distinct_keys(5'000));
  app.advance(60s);
  CHECK(calls < 50);
  down = false;
  REQUIRE(app.settle(20s));
  CHECK(app.values("in-dlt").empty());
}

}  // namespace troupe::test
