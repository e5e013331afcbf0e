// Replays to routes whose partitions have state or a handler of their own.
#include <random>

#include "actors/state_rig.hpp"
#include "core/formats/retry_copy.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::test {
namespace {

const std::string replays = core::retry_topic({"in", core::replay_tier}, "test");

// As `troupe dlq replay` writes it, for a record that was first read in `partition`.
void replay(rig& app, const std::string& key, std::int32_t partition = 0, std::optional<std::int32_t> into = {},
            std::vector<header> headers = {}) {
  app.cluster.ensure_topic_like(replays, "in");
  output copy{.topic = replays,
              .key = key,
              .value = "replayed",
              .headers = std::move(headers),
              .partition = into.value_or(partition)};
  core::add_retry_headers(copy, {{"in", partition}}, "test", {});
  app.cluster.append(std::move(copy));
}

}  // namespace

TEST_CASE("a replay runs with the state of its source partition") {
  state_rig app{any_mode()};
  app.run_counter();
  app.feed({"a", "a"});
  replay(app, "a");
  app.feed({});
  app.crash();
  app.feed({"a"});
  CHECK(app.values("out") == strings{"a=1", "a=2", "a=3", "a=4"});
}

TEST_CASE("a replay does not count again when the group's offset for it is lost") {
  state_rig app{any_mode()};
  app.run_counter();
  app.feed({"a"});
  replay(app, "a");
  app.feed({});
  app.crash();
  app.cluster.partitions.at({replays, 0}).committed.reset();
  app.cluster.partitions.at({replays, 0}).metadata.clear();
  app.feed({"a"});
  CHECK(app.values("out") == strings{"a=1", "a=2", "a=3"});
}

TEST_CASE("a replay runs on the handler of its source partition, and never beside a call of its lane") {
  struct own_handler {
    void operator()(const record& given, completion pending) {
      seen->push_back(std::to_string(++calls) + std::string{given.value()});
      open->push_back(std::move(pending));
    }
    strings* seen;
    std::vector<completion>* open;
    int calls = 0;
  };
  rig app;
  strings seen;
  std::vector<completion> open;
  app.route("in", own_handler{&seen, &open}, {.scope = scope::per_partition});
  app.produce({"a"});
  app.advance(1s);
  replay(app, "a");
  app.advance(10s);
  CHECK(seen == strings{"1a0"});
  CHECK(app.read_status().partitions.at(1).waits_on == wait_cause::replay);

  open.at(0).finish();
  app.advance(1s);
  app.produce({"a"});
  app.advance(10s);
  CHECK(seen == strings{"1a0", "2replayed"});
  open.at(1).finish();
  app.advance(2s);
  open.at(2).finish();
  REQUIRE(app.settle());
  CHECK(seen == strings{"1a0", "2replayed", "3a1"});
}

TEST_CASE("a replay that waits or is paused does not hold its source back") {
  state_rig app{any_mode()};
  const bool paused = GENERATE(false, true);
  app.run([](const record& given, context& ctx) {
    count(ctx);
    return given.value() == "replayed" ? retry("later", 1h) : done;
  });
  app.feed({"a"});
  if (paused) app.steer({detail::route_command::kind::pause, replays, 0});
  replay(app, "b");
  app.advance(1s);
  app.produce({"a"});
  app.advance(2s);
  CHECK(app.values("out") == strings{"a=1", "a=2"});
}

TEST_CASE("a dead letter says so if the state has counted its record") {
  state_rig app{any_mode()};
  const auto sink = app.sink<std::string>("refuses", [](batch) { return reject("no"); });
  app.run([&](const record& given, context& ctx) {
    count(ctx);
    ctx.send(sink, "item");
    return given.key() == "a" ? done : reject("no");
  });
  app.feed({"a", "b"});
  REQUIRE(app.cluster.records("in-dlt").size() == 2);
  for (const output& each : app.cluster.records("in-dlt")) {
    CHECK(std::ranges::count(each.headers, "troupe_dlt-counted", &header::name) == (each.key == "a" ? 1 : 0));
  }
}

TEST_CASE("a letter from before the state was started afresh is not counted on top of it") {
  state_rig app{mode::store};
  bool mended = false;
  app.run([&](const record&, context& ctx) {
    count(ctx);
    return mended ? done : reject("a bug");
  });
  const auto replay_last_letter = [&] {
    std::vector<header> own = app.cluster.records("in-dlt").back().headers;
    std::erase_if(own, [](const header& each) { return each.name != "troupe_original-state-id"; });
    replay(app, "a", 0, 0, own);
    app.feed({});
  };
  app.feed({"a"});
  app.crash();
  app.disk.partitions.clear();
  app.in().committed = 0;
  app.in().metadata.clear();
  mended = true;
  app.feed({});
  replay_last_letter();
  CHECK(app.values("out") == strings{"a=1"});
  CHECK(app.logged("troupe::outdated") == 1);
  const output letter = app.cluster.records("in-dlt").at(1);
  CHECK(std::ranges::count(letter.headers, "troupe_dlt-counted", &header::name) == 1);

  replay_last_letter();  // As with --count-again.
  CHECK(app.values("out") == strings{"a=1", "a=2"});
}

TEST_CASE("a replay in the wrong partition is dead-lettered, and never runs on another's state") {
  state_rig app{any_mode()};
  app.cluster.create_topic("in", 2);
  app.run_counter();
  replay(app, "a", 1, 0);
  app.feed({});
  CHECK(app.values("out").empty());
  CHECK(app.cluster.records("in-dlt").at(0).partition == 1);
}

TEST_CASE("counts are exact through aborts, crashes, rebalances, failing stores and wiped disks, with replays too",
          "[heavy]") {
  const mode how = any_mode();
  const auto seed = GENERATE(Catch::Generators::range(1U, 61U));
  CAPTURE(static_cast<int>(how), seed);
  std::mt19937 dice{seed};
  bool faulty = true;
  const auto one_in = [&](unsigned odds) { return faulty && dice() % odds == 0; };
  state_rig app{how, seed};
  app.tuning.quarantine_kills = seed % 2 * 100;
  app.cluster.create_topic("in", 3);
  app.thread_latency = [&] { return std::chrono::milliseconds{dice() % 8}; };
  app.write_latency = [&](const output&) { return std::chrono::milliseconds{dice() % 30}; };
  app.disk.on_call = [&](const std::string&) {
    if (one_in(60)) throw database_down{};
  };
  const auto flaky = [&](context& ctx) {
    count(ctx);
    return one_in(10) ? retry("flaky") : done;
  };
  const route_options options{.concurrency = 4, .retry = {1'000, {1ms, 200ms}}};
  if (seed % 3 == 0) app.run([&](const record&, context& ctx) { return flaky(ctx); }, options);
  if (seed % 3 == 1)
    app.run([&](const record&, completion pending) { pending.finish(flaky(pending.context())); }, options);
  if (seed % 3 == 2) {
    app.run(
        [&](std::span<const record> all, batch_context& ctx) {
          for (std::size_t index = all.size(); index-- > 0;) ctx.answer(index, flaky(ctx.at(index)));
        },
        options);
  }
  app.poller().on_commit = [&](const core::commit_order&) { return one_in(8) ? "aborted" : ""; };

  std::map<std::string, std::vector<int>> expected;
  for (int step = 0; step < 300; ++step) {
    const std::string key = std::to_string(dice() % 12);
    expected[key].push_back(static_cast<int>(expected[key].size()) + 1);
    const std::int32_t partition = std::stoi(key) % 3;
    seed > 20 && dice() % 4 == 0 ? replay(app, key, partition)
                                 : app.cluster.append({.topic = "in", .key = key, .partition = partition});
    app.advance(std::chrono::milliseconds{dice() % 3 == 0 ? dice() % 100 : 0});
    if (one_in(40)) app.rebalance();
    if (one_in(60)) {
      app.poller().lose(app.poller().assigned());
      app.poller().give_back();
    }
    if (!one_in(40)) continue;
    app.crash();
    if (how == mode::changelog && one_in(2)) app.disk.partitions.clear();
  }
  faulty = false;
  REQUIRE(app.settle());
  // A replay's outputs keep no order with those of its source.
  std::map<std::string, std::vector<int>> seen = counts_in(app, how == mode::store && seed <= 20);
  for (auto& [key, counts] : seen) {
    if (seed > 20) std::ranges::sort(counts);
    if (how == mode::store) counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  }
  CHECK(seen == expected);
}

}  // namespace troupe::test
