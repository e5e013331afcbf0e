// The users' sinks, and outputs to Kafka.
#include "actors/rig.hpp"

namespace troupe::test {
namespace {

// Routes `in` to a sink that runs `write`.
template <class Write>
void pipe(rig& app, Write write, sink_options options = {}, route_options route = {}) {
  const auto sink = app.sink<std::string>("rows", write, std::move(options));
  app.route(
      "in", [sink](const record& r, context& ctx) { ctx.send(sink, std::string{r.value()}); }, std::move(route));
}

void append(strings& to, batch rows) { to.insert(to.end(), rows.begin(), rows.end()); }

}  // namespace

TEST_CASE("a batch is written when it is full or has lingered, and only then are its records committed") {
  rig app;
  std::vector<std::size_t> sizes;
  pipe(app, [&](batch rows) { sizes.push_back(rows.size()); }, {.batch = 10, .linger = 20s});
  app.produce(strings(25, "hot"));
  app.advance(19s);
  CHECK(sizes == std::vector<std::size_t>{10, 10});
  CHECK(app.committed() == 20);
  CHECK(app.settle(3s));
  CHECK(sizes.back() == 5);
}

TEST_CASE("a sink does not linger while a revoke, a shutdown or the budget waits for it") {
  rig app;
  const std::string why = GENERATE("revoke", "shutdown", "records", "bytes");
  if (why == "records") app.tuning.budget_records = 10;
  if (why == "bytes") app.tuning.budget_bytes = 10'000;
  pipe(app, [](batch) {}, {.batch = 1'000, .linger = 1h});
  app.produce(distinct_keys(100));
  app.advance(2s);
  if (why == "revoke") app.rebalance();
  if (why == "shutdown") app.stop();
  CHECK(app.committed() >= 90);
}

TEST_CASE("a batch that is larger than one partition's share is filled by several") {
  rig app;
  app.tuning.budget_records = 400;
  app.cluster.create_topic("in", 4);
  std::vector<std::size_t> sizes;
  pipe(app, [&](batch rows) { sizes.push_back(rows.size()); }, {.batch = 300, .linger = 1h});
  for (const std::string& key : distinct_keys(900)) {
    for (const int number : {0, 1, 2, 3}) app.cluster.append({.topic = "in", .key = key, .partition = number});
  }
  app.advance(10s);
  REQUIRE(sizes.size() >= 8);
  sizes.resize(8);
  CHECK(sizes == std::vector<std::size_t>(8, 300));
}

TEST_CASE("one row that always fails its batch is the only one dead-lettered, and its key stays in order") {
  rig app;
  strings written;
  pipe(app, [&](batch rows) {
    if (std::ranges::count(rows, "b51") > 0) throw std::runtime_error{"value too long for column"};
    append(written, rows);
  });
  for (int round = 0; round < 50; ++round) app.produce({"a", "b"});
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt") == strings{"b51"});
  CHECK_FALSE(app.ended);

  strings expected = app.values("in");
  std::erase(expected, "b51");
  const auto by_key = [](const std::string& row) { return row.front(); };
  std::ranges::stable_sort(expected, {}, by_key);
  std::ranges::stable_sort(written, {}, by_key);
  CHECK(written == expected);
}

TEST_CASE("a row that holds its lane holds back no other key") {
  rig app;
  bool fixed = false;
  strings written;
  const auto write = [&](batch rows) {
    if (!fixed && std::ranges::count(rows, "a0") > 0) return reject("no such column");
    append(written, rows);
    return done;
  };
  pipe(app, write, {}, {.retry = {.backoff = {0ms, 0ms}}, .on_exhausted = on_exhausted::hold_lane});
  app.produce({"a", "b", "a"});
  app.advance(200ms);
  app.produce({"a", "b"});
  app.advance(1s);
  CHECK(written == strings{"b1", "b4"});
  CHECK_THAT(app.waiting_for(), ContainsSubstring("no such column"));
  fixed = true;
  REQUIRE(app.settle());
  CHECK(written == strings{"b1", "b4", "a0", "a2", "a3"});
}

TEST_CASE("an unavailable sink keeps its batch whole, within the budget, and dead-letters nothing") {
  rig app;
  app.tuning.budget_records = 100;
  bool up = false;
  strings written;
  pipe(app, [&](batch rows) {
    if (!up) return unavailable("the database is down");
    append(written, rows);
    return done;
  });
  app.produce(distinct_keys(1'000));
  app.advance(1h);
  CHECK(app.poller().held().records == 100);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("the database is down"));
  up = true;
  REQUIRE(app.settle());
  CHECK(written == app.values("in"));
}

TEST_CASE("a write that hangs is given up, and a new sink gets its items") {
  rig app;
  int calls = 0;
  strings written;
  pipe(app, [&](batch rows) { ++calls == 1 ? app.advance(1min) : append(written, rows); }, {.deadline = 5s});
  app.produce({"a", "b"});
  REQUIRE(app.settle());
  CHECK(written == strings{"a0", "b1"});
}

TEST_CASE("a refused output leaves its record uncommitted and reported, and is written in order once it can be") {
  rig app;
  app.route("in",
            [](const record& r, context& ctx) { ctx.emit(r.key() == "a" ? "closed" : "open", r.key(), r.value()); });
  app.cluster.refused_topics = {"closed"};
  app.produce({"a", "b", "a"});
  app.advance(1min);
  app.produce({"a", "b"});
  app.advance(1min);
  CHECK(app.values("open") == strings{"b1", "b4"});
  CHECK(app.committed() == 0);
  CHECK_THAT(app.waiting_for(),
             ContainsSubstring("in[0]@0: its output") && ContainsSubstring("cannot be written to closed"));

  app.cluster.refused_topics.clear();
  REQUIRE(app.settle());
  CHECK(app.values("closed") == strings{"a0", "a2", "a3"});
  CHECK(app.waiting_for().empty());
}

TEST_CASE("the producer drops the outputs of departed partitions before they pile up") {
  rig app;
  app.write_latency = [](const output&) { return 1h; };
  app.route("in", [](const record& r, context& ctx) { ctx.emit("out", r.key(), std::string(1'000'000, 'x')); });
  app.produce(distinct_keys(10));
  app.rebalance();
  CHECK(app.drops == 0);
  app.rebalance();
  CHECK(app.drops == 1);
}

TEST_CASE("a partition whose outputs are stuck stops within its share, and other partitions and routes go on") {
  rig app;
  app.tuning.budget_bytes = 1 << 20;
  app.tuning.budget_records = 1'000;
  app.cluster.create_topic("in", 2);
  app.route("in", [](const record& r, context& ctx) {
    ctx.emit(r.partition() == 0 ? "closed" : "open", r.key(), std::string(10'000, 'x'));
  });
  app.route("other", [](const record&) {});
  app.cluster.refused_topics = {"closed"};
  for (const std::string& key : distinct_keys(600)) {
    for (const int number : {0, 1}) app.cluster.append({.topic = "in", .key = key, .partition = number});
    app.cluster.append({.topic = "other", .key = key});
  }
  app.advance(5s);
  CHECK(app.cluster.partitions.at({"in", 1}).committed == 600);
  CHECK(app.cluster.partitions.at({"other", 0}).committed == 600);
  CHECK(app.poller().held().bytes < (128 + 64 + 64 + 21) << 10);  // Its share, its room, its loan and one output.
}

}  // namespace troupe::test
