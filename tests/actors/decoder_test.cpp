// Handlers that take the user's own types.
#include <memory>
#include <troupe/json.hpp>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

struct order {
  std::string id;
  int cents = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(order, id, cents)

constexpr const char* good = R"({"id": "a", "cents": 5})";

void produce(rig& app, const std::vector<std::optional<std::string>>& values) {
  for (const auto& each : values) app.cluster.append({.topic = "in", .key = "k", .value = each});
}

strings errors_in(const rig& app) {
  strings all;
  for (const output& each : app.cluster.records("in-dlt")) all.push_back(each.headers.back().value.value_or(""));
  return all;
}

}  // namespace

TEST_CASE("a record that does not decode is dead-lettered with the parser's message, whatever on_error says") {
  rig app;
  int cents = 0;
  const route_options options{.on_error = errors().on<std::exception>(directive::wait)};
  SECTION("one by one") {
    app.route(
        "in", json<order>(), [&](const order& given) { cents += given.cents; }, options);
  }
  SECTION("async") {
    const auto launch = [&](const order& given, completion pending) {
      cents += given.cents;
      pending.finish();
    };
    app.route("in", json<order>(), launch, options);
  }
  SECTION("in batches") {
    const auto write = [&](std::span<const order> all, batch_context& ctx) {
      for (const order& each : all) cents += each.cents;
      CHECK_THAT(std::string{ctx.at(all.size() - 1).record().value()}, ContainsSubstring(good));
    };
    app.route("in", json<order>(), write, options);
  }
  produce(app, {"{oops", good, R"({"id": "b"})", std::nullopt, "", std::string{"\xEF\xBB\xBF "} + good + "\r\n"});
  REQUIRE(app.settle(2s));
  CHECK(cents == 10);
  const strings why = errors_in(app);
  REQUIRE(why.size() == 4);
  CHECK_THAT(why[0], ContainsSubstring("parse error at line 1"));
  CHECK_THAT(why[0], !ContainsSubstring("{o"));
  CHECK_THAT(why[1], ContainsSubstring("key 'cents' not found"));
  CHECK_THAT(why[2], ContainsSubstring("tombstone"));
  CHECK(app.read_status().supervisors.back().restarts == 0);
}

TEST_CASE("a handler that takes an optional gets tombstones") {
  struct projector {
    strings* seen;

    explicit projector(strings* into) : seen{into} {}
    void handle(const std::optional<order>& given, context& ctx) const {
      seen->push_back(std::string{ctx.record().key()} + "=" + (given ? given->id : "gone"));
    }
  };
  rig app;
  strings seen;
  app.route("in", json<order>(), spawn<projector>(&seen));
  produce(app, {good, std::nullopt});
  REQUIRE(app.settle());
  CHECK(seen == strings{"k=a", "k=gone"});
}

TEST_CASE("any callable decodes, also into a type that cannot be copied") {
  rig app;
  strings seen;
  const auto keep = [&](std::unique_ptr<std::string> given) { seen.push_back(*given); };
  SECTION("from a view") {
    app.route(
        "in", [](std::string_view text) { return std::make_unique<std::string>(text); }, keep);
  }
  SECTION("from a string") {
    app.route(
        "in", [](const std::string& text) { return std::make_unique<std::string>(text); }, keep);
  }
  SECTION("from the record") {
    app.route(
        "in", [](const record& given) { return std::make_unique<std::string>(given.value()); }, keep);
  }
  produce(app, {"v"});
  REQUIRE(app.settle());
  CHECK(seen == strings{"v"});
}

TEST_CASE("a decoder's own outage dead-letters nothing, and no record of a batch overtakes one that waits") {
  rig app;
  bool down = true;
  std::vector<int> seen;
  const auto look_up = [&](const std::string& text) {
    if (down && text == "2") throw decoder_unavailable{"no schema registry"};
    return std::stoi(text);
  };
  app.route("in", look_up, [&](std::span<const int> all) { seen.insert(seen.end(), all.begin(), all.end()); });
  produce(app, {"1", "2", "3"});
  app.advance(1h);
  CHECK(seen == std::vector{1});
  down = false;
  REQUIRE(app.settle());
  CHECK(seen == std::vector{1, 2, 3});
}

TEST_CASE("JSON that nests too deep is refused, and brackets in strings do not count") {
  rig app;
  int handled = 0;
  app.route("in", json(), [&](const nlohmann::json&) { ++handled; });
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  produce(app, {nested(256), nested(400'000), R"("\")" + std::string(1'000, '[') + '"'});
  REQUIRE(app.settle());
  CHECK(handled == 2);
  CHECK(errors_in(app) == strings{"the JSON nests more than 256 levels deep; flatten it"});
}

}  // namespace troupe::test
