// Quarantine neither convicts good records nor holds them back for long.
#include "actors/mortal.hpp"

namespace troupe::test {

TEST_CASE("kills with progress between them cause no search") {
  mortal app;
  app.route("in", [](const record&) {});
  for (int round = 0; round < 10; ++round) {
    app.produce({"a", "b"});
    app.advance(2s);
    app.crash();
  }
  CHECK(app.logged("keep ending uncleanly") == 0);
}

TEST_CASE("any number of kills convicts no record that no handler could start") {
  mortal app;
  struct never_up {
    never_up() { throw std::range_error{"no connection"}; }
    void handle(const record&) {}
  };
  app.route("in", spawn<never_up>(), {.on_error = errors().on<std::range_error>(directive::wait)});
  app.produce({"a"});
  for (int round = 0; round < 20; ++round) {
    app.advance(3s);
    app.crash();
  }
  CHECK(app.marks().kills.empty());
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("kills between calls convict no record, even one whose dependency or output is down") {
  mortal app;
  const bool output_is_down = GENERATE(false, true);
  app.cluster.refused_topics = {"out"};
  app.route("in", [&](const record& r, context& ctx) {
    ctx.emit("out", r.key(), r.value());
    return output_is_down ? done : unavailable("down");
  });
  app.produce({"a"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 1, .step = 1});
  for (int round = 0; round < 20; ++round) {
    app.advance(50ms);
    CHECK_FALSE(app.marks().window);
    CHECK(app.marks().kills.empty());
    app.crash();
  }
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a suspect whose route backs off does not keep other routes waiting") {
  mortal app;
  const auto suspect = [](const record&) { return unavailable("down"); };
  app.route("in", suspect, {.retry = {.backoff = {1h, 1h}}});
  app.route("other", [&](const record& r) { app.handle(r); });
  app.produce({"a", "b", "c"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 3, .step = 1});
  app.advance(100ms);
  app.cluster.append({.topic = "other", .value = "v"});
  CHECK(app.run_until([&] { return !app.handled.empty(); }, 3s));
  CHECK(app.quarantined());
}

TEST_CASE("a suspect waits for the calls of other routes, and none starts while it runs") {
  mortal app;
  int running = 0;
  bool suspect_ran = false;
  app.route("in", [&](const record&) {
    CHECK(running++ == 0);
    CHECK(app.marks().window == core::offset_range{0, 1});
    app.advance(10s);
    suspect_ran = --running == 0;
  });
  app.route("other", [&](const record& r) {
    CHECK(running++ == 0);
    if (r.offset() == 0) app.poller().give_back();
    app.advance(10s);
    --running;
  });
  app.produce({"a"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 1, .step = 1});
  app.poller().lose({{"in", 0}});
  for (int count = 0; count < 3; ++count) app.cluster.append({.topic = "other"});
  REQUIRE(app.settle());
  CHECK(suspect_ran);
}

TEST_CASE("a suspect waits for a call whose partition is lost") {
  mortal app;
  bool lingers = false;
  bool has_lost = false;
  app.route("in", [&](const record& r) {
    CHECK_FALSE(lingers);
    app.handle(r);
  });
  app.route("other", [&](const record&) {
    if (std::exchange(has_lost, true)) return;
    app.poller().lose({{"other", 0}});
    app.poller().give_back();
    lingers = true;
    app.advance(10s);
    lingers = false;
  });
  app.produce({"a"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 1, .step = 1});
  app.poller().lose({{"in", 0}});
  app.cluster.append({.topic = "other"});
  REQUIRE(app.settle());
  CHECK(app.handled.size() == 1);
}

TEST_CASE("a cleared partition starts nothing while the brokers still have its last window") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce({"a"});
  app.inherit({.level = core::suspicion::windowed});
  app.poller().on_commit = [&](const core::commit_order&) { return app.handled.empty() ? "" : "refused"; };
  app.advance(1s);
  app.produce({"b"});
  app.advance(1s);
  REQUIRE(app.marks().window == core::offset_range{0, 1});
  CHECK(app.handled == std::set<std::string>{"a0"});
  app.poller().on_commit = nullptr;
  CHECK(app.settle());
}

TEST_CASE("a window does not run if the poller left its mark out of the commit") {
  mortal app;
  app.route("in", [&](const record& r) {
    CHECK(app.marks().window.value_or(core::offset_range{}).end > r.offset());
    app.handle(r);
  });
  app.produce(distinct_keys(20));
  app.inherit({.level = core::suspicion::windowed});
  app.poller().on_commit = [&](core::commit_order& order) {
    if (!app.handled.empty()) order.entries.clear();  // It owns nothing now, and the actors have not heard.
    return "";
  };
  app.advance(2s);
  CHECK(app.handled.size() == 4);
}

TEST_CASE("an item that is stuck in a sink gets no good record convicted") {
  mortal app;
  const auto write = [&](batch rows) {
    if (std::ranges::count(rows, "a0") > 0) return retry("later", 1h);
    if (std::ranges::count(rows, "b1") > 0) app.die();
    return done;
  };
  const auto rows = app.sink<std::string>("rows", write);
  app.route("in", [&](const record& r, context& ctx) { ctx.send(rows, std::string{r.value()}); });
  app.produce({"a", "b", "c", "d"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 4, .step = 1});
  for (int death = 0; death < 10 && app.run_until([&] { return app.dead; }, 5min); ++death) {
    app.dead = false;
    app.crash();
  }
  CHECK(app.logged("@2: goes to") + app.logged("@3: goes to") == 0);
}

TEST_CASE("a record that waits long for its retry neither holds back newer ones nor keeps the search going") {
  mortal app;
  app.route("in", [&](const record& r) { return r.offset() == 0 ? retry("later", 1h) : (app.handle(r), done); });
  app.produce({"a"});
  app.inherit({.level = core::suspicion::windowed});
  app.advance(1s);
  app.produce({"b"});
  app.advance(1s);
  CHECK(app.handled.contains("b1"));
  CHECK(app.run_until([&] { return app.marks() == core::evidence{.open = true}; }, 1min));
}

TEST_CASE("records that are always unavailable do not use up the probes of their window") {
  mortal app;
  app.route("in", [&](const record& r) { return r.offset() < 2 ? unavailable("down") : (app.handle(r), done); });
  app.produce(distinct_keys(10));
  app.inherit({.level = core::suspicion::windowed});
  CHECK(app.run_until([&] { return app.handled.size() == 8; }));
}

}  // namespace troupe::test
