// A record's trace, and the observer of its attempts.
#include <fmt/format.h>

#include <map>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

using headers = std::vector<header>;

std::string parent_with(int span) { return fmt::format("00-4bf92f3577b34da6a3ce929d0e0e4736-{:016x}-01", span); }
headers upstream() { return {{"traceparent", parent_with(0xabc)}, {"tracestate", "rojo=1"}}; }
headers of_span(int span) { return {{"traceparent", parent_with(span)}, {"tracestate", "own=1"}}; }

// Its spans are numbered from 1. It notes `+value/attempt` at a start, and `-value kind error` at an end.
struct traced_rig : rig {
  class span final : public attempt_span {
   public:
    span(traced_rig& app, std::string value) : app_{app}, value_{std::move(value)}, id_{++app.spans} {}

    [[nodiscard]] trace_context trace() const override { return app_.trace_of_span(id_); }
    void end(const attempt_end& how) override {
      const strings kinds{"done", "retry", "reject", "unavailable", "interrupted"};
      const std::string error = how.error_type.empty() ? "" : fmt::format(" {}", how.error_type);
      app_.events.push_back(fmt::format("-{} {}{}", value_, kinds.at(static_cast<std::size_t>(how.what)), error));
      app_.on_end(how);
    }

   private:
    traced_rig& app_;
    std::string value_;
    int id_;
  };

  route_options watched(route_options options = {}) {
    options.observer = [this](const attempt_start& start) {
      events.push_back(fmt::format("+{}/{}", start.record.value(), start.attempt));
      on_start(start);
      return std::make_unique<span>(*this, std::string{start.record.value()});
    };
    return options;
  }
  // Each is its own key, value and id.
  void send(const strings& values, const headers& trace = upstream()) {
    for (const std::string& value : values) {
      output made{.topic = "in", .key = value, .value = value, .headers = trace};
      made.headers.push_back({"message-id", value});
      cluster.append(made);
    }
  }
  [[nodiscard]] headers written(std::size_t index) const { return cluster.records("out").at(index).headers; }

  strings events;
  int spans = 0;
  std::function<void(const attempt_start&)> on_start = [](const attempt_start& /*start*/) {};
  std::function<void(const attempt_end&)> on_end = [](const attempt_end& /*how*/) {};
  std::function<trace_context(int)> trace_of_span = [](int id) { return trace_context{parent_with(id), "own=1"}; };
};

void pass_on(const record& given, context& ctx) { ctx.emit("out", given.key(), given.value()); }

std::string strict(std::string_view value) {
  if (value == "bad") throw std::invalid_argument{"no"};
  return std::string{value};
}

}  // namespace

TEST_CASE("outputs carry their own record's trace, if it is valid") {
  traced_rig app;
  app.route("in", pass_on);
  app.send({"traced"});
  app.send({"plain"}, {});
  app.send({"invalid"}, {{"traceparent", parent_with(0)}, {"tracestate", "rojo=1"}});
  app.send({"twice"}, {{"traceparent", parent_with(1)}, {"traceparent", parent_with(2)}});
  REQUIRE(app.settle());
  CHECK(app.written(0) == upstream());
  CHECK((app.written(1).empty() && app.written(2).empty()));
  CHECK(app.written(3) == headers{{"traceparent", parent_with(2)}});
}

TEST_CASE("an output keeps the handler's own traceparent, and goes without a trace that would not fit") {
  traced_rig app;
  app.tuning.largest_output = 1'000;
  const headers own{{"traceparent", parent_with(7)}};
  app.route("in", [&](const record&, context& ctx) {
    CHECK(ctx.trace().traceparent == parent_with(0xabc));
    ctx.emit({.topic = "out", .headers = own});
    ctx.emit("out", "", std::string(900, 'x'));
  });
  app.send({"a"});
  REQUIRE(app.settle());
  CHECK(app.written(0) == own);
  CHECK(app.written(1).empty());
}

TEST_CASE("a trace goes through a retry topic to the dead letter, and is the parent of every attempt") {
  traced_rig app;
  app.on_start = [](const attempt_start& start) {
    CHECK((start.parent.traceparent == parent_with(0xabc) && start.parent.tracestate == "rojo=1"));
    CHECK((start.record.topic() == "in" && start.group == "test"));
  };
  app.on_end = [](const attempt_end& how) { CHECK(how.error_text == "busy"); };
  const auto busy = [](const record&) { return retry("busy"); };
  app.route("in", busy, app.watched({.retry = {.attempts = 1}, .retry_topics = {1s}}));
  app.send({"a"});
  REQUIRE(app.settle());
  CHECK(app.events == strings{"+a/1", "-a retry troupe::retry", "+a/2", "-a retry troupe::retry"});
  for (const char* topic : {"in-retry-1-for-test", "in-dlt"}) {
    const headers copied = app.cluster.records(topic).at(0).headers;
    CHECK(headers{copied.at(0), copied.at(1)} == upstream());
    CHECK(std::ranges::count(copied, "traceparent", &header::name) == 1);
  }
}

TEST_CASE("the observer hears of every end of a single handler and its decoder") {
  traced_rig app;
  bool down = true;
  const auto handle = [&](const std::string& value, context& ctx) {
    if (value == "throws" && ctx.attempt() == 1) throw std::runtime_error{"oops"};
    if (value == "waits" && std::exchange(down, false)) return unavailable("down");
    if (value != "slow" || ctx.attempt() > 1) return done;
    app.advance(3'100ms);
    return retry("stopped");
  };
  app.route("in", strict, handle, app.watched({.deadline = 3s}));
  for (const char* value : {"fine", "bad", "throws", "waits", "slow"}) {
    app.send({value});
    REQUIRE(app.settle());
  }
  CHECK(app.events == strings{"+fine/1", "-fine done", "+bad/1", "-bad reject std::invalid_argument", "+throws/1",
                              "-throws retry std::runtime_error", "+throws/2", "-throws done", "+waits/1",
                              "-waits unavailable troupe::unavailable", "+waits/1", "-waits done", "+slow/1",
                              "-slow interrupted troupe::interrupted", "+slow/2", "-slow done"});
}

TEST_CASE("a span's trace replaces the record's in outputs, unless it is invalid or there is no span") {
  traced_rig app;
  app.trace_of_span = [](int id) { return trace_context{id == 3 ? "junk" : parent_with(id), "own=1"}; };
  route_options options = app.watched();
  options.observer = [all = options.observer](const attempt_start& start) {
    return start.record.value() == "unwatched" ? nullptr : all(start);
  };
  app.route("in", pass_on, options);
  app.send({"a"});
  app.send({"root", "unwatched"}, {});
  app.send({"c"});
  REQUIRE(app.settle());
  CHECK(app.written(0) == of_span(1));
  CHECK(app.written(1) == of_span(2));
  CHECK(app.written(2).empty());
  CHECK(app.written(3) == upstream());
}

TEST_CASE("each record of a batch has its own span and end") {
  traced_rig app;
  const auto handle = [](batch values, batch_context& ctx) {
    if (values.front() == "x" && values.size() > 1) throw std::runtime_error{"oops"};
    if (values.front() != "a") return;
    ctx.answer(0, reject("no"));
    ctx.at(1).emit("out", "", "");
  };
  app.route("in", strict, handle, app.watched());
  app.send({"a", "bad", "c"});
  REQUIRE(app.settle());
  CHECK(std::exchange(app.events, {}) ==
        strings{"+a/1", "+bad/1", "-bad reject std::invalid_argument", "+c/1", "-a reject troupe::reject", "-c done"});
  CHECK(app.written(0) == of_span(3));

  app.send({"x", "y"});
  REQUIRE(app.settle());
  CHECK(app.events == strings{"+x/1", "+y/1", "-x retry std::runtime_error", "-y retry std::runtime_error", "+x/1",
                              "-x done", "+y/1", "-y done"});
}

TEST_CASE("an async attempt's span lasts until its completion is finished or dropped") {
  traced_rig app;
  std::map<std::string, completion, std::less<>> held;
  const auto hold = [&](const record& given, completion pending) {
    if (given.value() == "throws") throw std::runtime_error{"oops"};
    held.emplace(given.value(), std::move(pending));
  };
  app.route("in", hold, app.watched({.deadline = 10s, .retry = {.attempts = 1}}));
  app.send({"a", "dropped", "late"});
  app.advance(1s);
  CHECK(std::exchange(app.events, {}) == strings{"+a/1", "+dropped/1", "+late/1"});

  pass_on(held.at("a").record(), held.at("a").context());
  held.at("a").finish();
  held.at("a").finish(reject("twice"));
  held.erase("dropped");
  app.advance(1min);
  held.clear();
  app.send({"throws"});
  REQUIRE(app.settle());
  CHECK(app.events == strings{"-a done", "-dropped retry troupe::dropped", "-late interrupted troupe::interrupted",
                              "+throws/1", "-throws retry std::runtime_error"});
  CHECK(app.written(0) == of_span(1));
}

TEST_CASE("a completion that outlasts the consumer does not end its span") {
  traced_rig app;
  std::optional<completion> held;
  app.route(
      "in", [&](const record&, completion pending) { held = std::move(pending); }, app.watched());
  app.send({"a"});
  app.advance(1s);
  app.stop();
  REQUIRE(held.has_value());
  held.reset();
  CHECK(app.events == strings{"+a/1"});
}

TEST_CASE("with an inbox a success ends with its commit, and a duplicate has no span") {
  fake_database database;
  traced_rig app;
  bool down = true;
  database.on_commit = [&](const fake_database::contents& /*kept*/) {
    app.events.emplace_back("commit");
    if (std::exchange(down, false)) throw database_down{};
  };
  const auto handle = [](const record& given, context& ctx) {
    pass_on(given, ctx);
    return given.value() == "no" ? reject("no") : done;
  };
  app.route("in", handle, app.watched({.inbox = database.inbox()}));
  app.send({"a"});
  REQUIRE(app.settle());
  CHECK(std::exchange(app.events, {}) ==
        strings{"+a/1", "commit", "-a unavailable troupe::testing::database_down", "+a/1", "commit", "-a done"});
  CHECK(app.written(0) == of_span(2));

  app.send({"a", "no"});
  REQUIRE(app.settle());
  std::erase(app.events, "commit");
  CHECK(app.events == strings{"+no/1", "-no reject troupe::reject"});
}

TEST_CASE("what an observer throws is logged once, and changes nothing for any kind of route") {
  fake_database database;
  traced_rig app;
  const std::string hook = GENERATE("start", "trace", "end");
  const std::string kind = GENERATE("single", "batch", "async", "inbox");
  CAPTURE(hook, kind);
  if (hook == "start") app.on_start = [](const attempt_start& /*start*/) { throw std::runtime_error{"no exporter"}; };
  if (hook == "trace") app.trace_of_span = [](int /*id*/) -> trace_context { throw std::runtime_error{"no exporter"}; };
  if (hook == "end") app.on_end = [](const attempt_end& /*how*/) { throw std::runtime_error{"no exporter"}; };

  const auto together = [](std::span<const record> all, batch_context& ctx) {
    for (std::size_t index = 0; index < all.size(); ++index) pass_on(all[index], ctx.at(index));
  };
  const auto later = [](const record& given, const completion pending) {
    pass_on(given, pending.context());
    pending.finish();
  };
  const route_options once =
      app.watched({.retry = {.attempts = 1}, .inbox = kind == "inbox" ? database.inbox() : inbox{}});
  if (kind == "single" || kind == "inbox") app.route("in", pass_on, once);
  if (kind == "batch") app.route("in", together, once);
  if (kind == "async") app.route("in", later, once);
  app.send({"a", "b"});
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a", "b"});
  CHECK(app.written(0) == (hook == "end" ? of_span(1) : upstream()));
  CHECK(app.events.size() == (hook == "start" ? 2 : 4));
  CHECK(app.logged("the observer threw std::runtime_error: no exporter") == 1);
}

}  // namespace troupe::test
