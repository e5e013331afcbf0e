// Lanes, outcomes, deadlines and dead letters.
#include <map>
#include <troupe/testing.hpp>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

struct bad_order : std::runtime_error {
  using runtime_error::runtime_error;
};

// Notes its life, and throws on the key `boom`.
class diarist {
 public:
  explicit diarist(strings* diary) : diary_{*diary} {}

  void on_start() { diary_.emplace_back("start"); }
  void on_start(const topic_partition& served) { diary_.push_back("start " + std::to_string(served.partition)); }
  void on_stop() { diary_.emplace_back("stop"); }

  void handle(const record& r) {
    diary_.emplace_back(r.value());
    if (r.key() == "boom") throw bad_order{"no such product"};
  }

 private:
  strings& diary_;
};

std::map<std::string, std::string> headers_of(const output& letter) {
  std::map<std::string, std::string> last;
  for (const header& each : letter.headers) last[each.name] = each.value.value_or("null");
  return last;
}

}  // namespace

TEST_CASE("only the key that runs out of attempts is dead-lettered, and the rest of its hand-off runs") {
  rig app;
  strings diary;
  app.route("in", spawn<diarist>(&diary));
  app.produce(distinct_keys(100));  // Lets hand-offs grow.
  app.produce({"a", "boom", "b", "c"});
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt") == strings{"boom101"});
  CHECK(strings(diary.begin() + 101, diary.end()) ==
        strings{"a100", "boom101", "start", "b102", "c103", "boom101", "start", "boom101", "start"});
}

TEST_CASE("a retry holds back its own lane and no other") {
  rig app;
  const auto [order, expected] = GENERATE(table<ordering, offsets>(
      {{ordering::key, {2, 0, 1}}, {ordering::partition, {0, 1, 2}}, {ordering::none, {1, 2, 0}}}));
  offsets handled;
  const auto handle = [&](const record& r, context& ctx) {
    if (r.offset() == 0 && ctx.attempt() < 3) return retry("busy");
    handled.push_back(r.offset());
    return done;
  };
  app.route("in", handle, {.ordering = order});
  app.produce({"a", "a", "b"});
  REQUIRE(app.settle());
  CHECK(handled == expected);
}

TEST_CASE("lanes are per topic and partition, compare bytes, and tell null from empty") {
  using namespace std::string_literals;
  using key = std::optional<std::string>;
  const std::vector<key> keys{std::nullopt, "", "a", "a\0b"s, "a\0c"s, "\0"s, "\xff\xfe"};
  const key stuck = keys.at(GENERATE(range<std::size_t>(0, 7)));
  rig app;
  std::size_t handled = 0;
  const auto handle = [&](const record& r) {
    if (r.value() == "stuck") return retry("never", 1h);
    ++handled;
    CHECK_FALSE((r.topic() == "x" && r.partition() == 0 && (r.has_key() ? key{r.key()} : key{}) == stuck));
    return done;
  };
  app.route(topics{"x", "y", "z"}, handle);
  for (const std::string topic : {"x", "y", "z"}) app.cluster.create_topic(topic, 2);
  app.cluster.append({.topic = "x", .key = stuck, .value = "stuck", .partition = 0});
  for (const auto& [source, stored] : app.cluster.partitions) {
    for (const key& each : keys)
      app.cluster.append({.topic = source.topic, .key = each, .partition = source.partition});
  }
  app.advance(1s);
  CHECK(handled == 6 * keys.size() - 1);
}

TEST_CASE("lane_key picks the lanes") {
  rig app;
  offsets handled;
  const auto handle = [&](const record& r, context& ctx) {
    if (r.offset() == 0 && ctx.attempt() == 1) return retry("busy");
    handled.push_back(r.offset());
    return done;
  };
  app.route("in", handle, {.lane_key = [](const record& r) { return std::string{r.key().substr(0, 1)}; }});
  app.produce({"a1", "a2", "b1"});
  REQUIRE(app.settle());
  CHECK(handled == offsets{2, 0, 1});
}

TEST_CASE("a slow record gives back the rest of its hand-off, and what ran before it is committed") {
  rig app;
  std::int64_t handled = 0;
  const auto handle = [&](const record& r) {
    ++handled;
    if (r.offset() != 500) return;
    app.advance(2s);
    CHECK(handled == 1'000);
    CHECK(app.committed() == 500);
  };
  app.route("in", handle, {.concurrency = 2});
  app.produce(distinct_keys(1'000));
  CHECK(app.settle());
  CHECK(handled == 1'000);
}

TEST_CASE("directives decide by exception type, and the first match wins") {
  rig app;
  const auto [rules, calls, starts] = GENERATE(table<errors, int, int>({
      {errors(), 3, 4},
      {errors().on<std::logic_error>(directive::dead_letter), 3, 4},
      {errors().on<bad_order>(directive::retry), 3, 1},
      {errors().on<std::exception>(directive::dead_letter).on<bad_order>(directive::retry), 1, 1},
  }));
  strings diary;
  app.route("in", spawn<diarist>(&diary), {.on_error = rules});
  app.produce({"boom"});
  REQUIRE(app.settle());
  CHECK(std::ranges::count(diary, "boom0") == calls);
  CHECK(std::ranges::count(diary, "start") == starts);
  CHECK(app.values("in-dlt") == strings{"boom0"});
}

TEST_CASE("an unavailable dependency uses no attempt, and the route probes it with backoff") {
  rig app;
  bool up = false;
  int probes = 0;
  const auto handle = [&](const record&, context& ctx) {
    CHECK(ctx.attempt() == 1);
    probes += up ? 0 : 1;
    return up ? done : unavailable("the gateway is down");
  };
  app.route("in", handle, {.concurrency = 4});
  app.produce(distinct_keys(200));
  app.advance(10min);
  CHECK(probes < 150);  // One every 4 to 5 s.
  CHECK_THAT(app.waiting_for(), ContainsSubstring("the gateway is down"));
  up = true;
  CHECK(app.settle(1min));
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a call that passes its deadline is asked to stop, uses an attempt, and its actor is replaced") {
  rig app;
  const bool listens = GENERATE(true, false);
  int calls = 0;
  const auto handle = [&, calls_here = 0](const record& r, context& ctx) mutable {
    CHECK(++calls_here == 1);
    if (++calls > 1) return;
    ctx.emit("out", r.key(), r.value());
    app.advance(2'900ms);
    CHECK_FALSE(ctx.stop_token().stop_requested());
    app.advance(listens ? 200ms : 1min);
    CHECK(ctx.stop_token().stop_requested());
  };
  app.route("in", handle, {.deadline = 3s});
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(calls == 2);
  CHECK(app.values("out").empty());
  CHECK(app.logged("attempt 1 of 3 failed") == 1);
  CHECK(app.logged("its thread is abandoned") == (listens ? 0 : 1));
}

TEST_CASE("too many abandoned threads stop the consumer") {
  rig app;
  app.tuning.most_abandoned_threads = 2;
  app.route("in", [&](const record&) { app.run_until([&] { return app.ended.has_value(); }); }, {.deadline = 1s});
  app.produce(distinct_keys(10));
  app.advance(1min);
  CHECK_THAT(app.failure(), ContainsSubstring("3 threads are stuck"));
}

TEST_CASE("hold_lane never skips, and stop leaves the record uncommitted") {
  rig app;
  const on_exhausted policy = GENERATE(on_exhausted::hold_lane, on_exhausted::stop);
  bool fixed = false;
  offsets handled;
  const auto handle = [&](const record& r) {
    if (r.offset() == 1 && !fixed) return reject("unknown currency");
    handled.push_back(r.offset());
    return done;
  };
  app.route("in", handle, {.on_exhausted = policy});
  app.produce({"a", "b", "b"});
  CHECK_FALSE(app.settle());
  CHECK(app.committed() == 1);
  CHECK_THAT(policy == on_exhausted::stop ? app.failure() : app.waiting_for(),
             ContainsSubstring("in[0]@1") && ContainsSubstring("unknown currency"));

  fixed = true;
  if (app.ended) app.crash();
  CHECK(app.settle());
  CHECK(handled == offsets{0, 1, 2});
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a dead letter keeps the record's bytes and nulls, and adds the headers of format 1") {
  using namespace std::string_literals;
  rig app;
  app.route("in", [](const record&) { throw bad_order{"no such product"}; }, {.retry = {.attempts = 2}});
  app.cluster.create_topic("in", 3);
  app.cluster.partitions.at({"in", 2}).end = 258;
  const std::vector<header> own{{"trace", "\0\xff"s}, {"empty", ""}, {"none", std::nullopt}, {"trace", "again"}};
  app.cluster.append({"in", std::nullopt, "", own, 2, timestamp{1'700'000'000'000ms}});
  REQUIRE(app.settle());

  std::vector<header> expected = own;
  expected.insert(expected.end(), {{"kafka_dlt-original-topic", "in"},
                                   {"kafka_dlt-original-partition", "\0\0\0\2"s},
                                   {"kafka_dlt-original-offset", "\0\0\0\0\0\0\1\2"s},
                                   {"kafka_dlt-original-timestamp", "\x00\x00\x01\x8B\xCF\xE5\x68\x00"s},
                                   {"kafka_dlt-original-timestamp-type", "CreateTime"},
                                   {"kafka_dlt-original-consumer-group", "test"},
                                   {"troupe_dlt-version", "1"},
                                   {"troupe_dlt-attempts", "2"},
                                   {"kafka_dlt-exception-fqcn", "troupe::test::(anonymous namespace)::bad_order"},
                                   {"kafka_dlt-exception-message", "no such product"}});
  const output letter = app.cluster.records("in-dlt").at(0);
  CHECK(letter.headers == expected);
  CHECK(letter.key == std::nullopt);
  CHECK(letter.value == "");
  CHECK(letter.partition == 2);
}

TEST_CASE("a long error text is cut between characters") {
  rig app;
  app.route("in", [](const record&) { return reject(std::string(1'023, 'e') + "é and more"); });
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(headers_of(app.cluster.records("in-dlt").at(0)).at("kafka_dlt-exception-message") == std::string(1'023, 'e'));
}

TEST_CASE("records that are always unavailable do not pass for an outage") {
  rig app;
  const int stuck = GENERATE(2, 50);
  std::set<std::int64_t> handled;
  const auto handle = [&](const record& r) {
    if (r.offset() < stuck) return unavailable("no answer for this account");
    handled.insert(r.offset());
    return done;
  };
  app.route("in", handle, {.concurrency = 8, .retry = {.backoff = {100ms, 1s}}});
  app.produce(distinct_keys(1'000));
  app.advance(1min);
  CHECK(std::ssize(handled) == 1'000 - stuck);
  app.produce({"late"});
  app.advance(0s);
  CHECK(handled.contains(1'000));
}

TEST_CASE("a flood of one failure does not keep another out of the log") {
  rig app;
  const auto handle = [&](const record& r) {
    if (r.offset() == 99) app.advance(2s);
    return retry("busy", 1h);
  };
  app.route("in", handle, {.deadline = 1s});
  app.produce(distinct_keys(100));
  app.advance(5s);
  CHECK(app.logged("busy") == 10);
  CHECK(app.logged("in[0]@99: attempt 1 of 3 failed") == 1);
}

TEST_CASE("an output that could never be written fails its attempt, and that attempt's outputs never appear") {
  rig app;
  const auto [impossible, complaint] = GENERATE(table<output, std::string>({
      {{.topic = "no spaces"}, "use 1 to 249 letters"},
      {{.topic = "out", .value = std::string(2'000'000, 'x')}, "message.max.bytes"},
      {{.topic = "out", .partition = -1}, "partitions count from 0"},
  }));
  app.route("in", [impossible = impossible](const record& r, context& ctx) {
    ctx.emit("out", r.key(), r.value());
    ctx.emit(impossible);
  });
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(app.values("out").empty());
  CHECK_THAT(headers_of(app.cluster.records("in-dlt").at(0)).at("kafka_dlt-exception-message"),
             ContainsSubstring(complaint));
}

TEST_CASE("a pattern takes Kafka's own topics only by name") {
  rig app;
  const std::string regex = GENERATE(".*", "__.*");
  strings seen;
  app.route(pattern{regex}, [&](const record& given) { seen.emplace_back(given.topic()); });
  app.cluster.append({.topic = "__consumer_offsets"});
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(seen == strings{regex == ".*" ? "in" : "__consumer_offsets"});
}

TEST_CASE("a pattern with Perl's classes is refused, since it would match nothing") {
  rig app;
  app.route(pattern{R"([\w-]+)"}, [](const record&) {});
  CHECK_THROWS_WITH(app.settle(), ContainsSubstring("[A-Za-z0-9_-]"));
}

TEST_CASE("a pattern never reads its own dead letters") {
  rig app;
  strings read;
  app.route(pattern{"in.*"}, [&](const record& r) {
    read.emplace_back(r.topic());
    return reject("no");
  });
  app.produce({"a"});
  app.cluster.append({.topic = "main", .value = "not matched as a whole"});
  REQUIRE(app.settle());
  CHECK(read == strings{"in"});
  CHECK(app.values("in-dlt") == strings{"a0"});
}

TEST_CASE("a per-partition handler starts on assign and has stopped when the revoke ends") {
  rig app;
  strings diary;
  app.cluster.create_topic("in", 2);
  app.route("in", spawn<diarist>(&diary), {.retry = {.attempts = 1}, .scope = scope::per_partition});
  app.produce({"a", "boom"});
  REQUIRE(app.settle());
  CHECK(std::exchange(diary, {}) == strings{"start 0", "start 1", "a0", "boom1", "start 0"});

  app.poller().revoke({{"in", 0}});
  REQUIRE(app.run_until([&] { return !app.poller().revoking(); }, 0s));
  CHECK(diary == strings{"stop"});
  app.poller().lose({{"in", 1}});
  app.advance(0s);
  CHECK(diary == strings{"stop", "stop"});
}

TEST_CASE("users' text stays one line of plain text in the log") {
  testing::harness app;
  app.route("in", [](const record& r, context& ctx) { ctx.log(log_level::info, r.value()); });
  app.produce("in", "", "é \"x\"\n\x1b[2J\xff");
  REQUIRE(app.settle());
  CHECK(app.logs().back() == "in[0]@0: é \"x\"\\n\\x1b[2J\\xff");
}

TEST_CASE("every mistake in the routes is reported together, with its fix") {
  testing::harness app;
  app.route(topics{"in", "in-dlt"}, [](const record&) {}, {.concurrency = 0, .retry = {.attempts = 0}});
  app.route("in", [](const record&) {});
  app.route(pattern{"("}, [](const record&) {});
  app.route("orders-*", [](const record&) {});
  CHECK_THROWS_WITH(app.settle(), ContainsSubstring("concurrency is 0; make it at least 1") &&
                                      ContainsSubstring("retry.attempts is 0") && ContainsSubstring("routed twice") &&
                                      ContainsSubstring("where its own dead letters go") &&
                                      ContainsSubstring("regular expression") && ContainsSubstring("troupe::pattern"));
  CHECK_THROWS_AS(app.route("late", [](const record&) {}), std::logic_error);
}

}  // namespace troupe::test
