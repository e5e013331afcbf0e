// The control topic's format, what its records add up to, and the division of a limit.
#include <fmt/core.h>

#include <numeric>

#include "core/plan/group_topics.hpp"
#include "core/steering/control_log.hpp"
#include "core/steering/limit_shares.hpp"
#include "support/catch.hpp"
#include "support/check_property.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;
using told = group_order::kind;

constexpr timestamp ordered_at{1'772'375'400'000ms};

bool is_close(const std::vector<double>& shares, const std::vector<double>& wanted) {
  return std::ranges::equal(shares, wanted, [](double one, double other) { return std::abs(one - other) < 1.5; });
}

}  // namespace

TEST_CASE("orders of version 1 are written and read as they always were") {
  struct fixture {
    group_order order;
    std::string key;
    std::string fields;
  };
  const auto [order, key, fields] =
      GENERATE(fixture{{told::pause, "orders"}, "pause orders", R"("order":"pause","route":"orders")"},
               fixture{{told::resume, "orders", 3},
                       "pause-partition orders 3",
                       R"("order":"resume","route":"orders","partition":3)"},
               fixture{{told::limit, "orders", {}, {2.5, 10}},
                       "limit orders",
                       R"("order":"limit","route":"orders","per_second":2.5,"burst":10)"},
               fixture{{.what = told::leave, .lasts = 15s}, "leave", R"("order":"leave","for_ms":15000)"},
               fixture{{told::join}, "leave", R"("order":"join")"});
  group_order signed_order = order;
  signed_order.by = "ada@laptop";
  signed_order.at = ordered_at;
  const std::string value = R"({"version":1,)" + fields + R"(,"by":"ada@laptop","at_ms":1772375400000})";
  CHECK(to_record(signed_order).key == key);
  CHECK(to_record(signed_order).value == value);
  CHECK(read_order({0, key, value}) == signed_order);
  CHECK(read_order({0, key, R"({"later":[1],)" + value.substr(1)}) == signed_order);
}

TEST_CASE("a summary of version 1 is written and read as it always was") {
  const member_summary summary{
      "1f",
      "billing-0",
      7,
      {"blocked"},
      {{"app/orders", {"orders"}, true, 300, 99.5, {120, 2}, 9, 1, {{{"orders", 3}, 17, {}, true}}}}};
  const std::string value =
      R"({"version":1,"member":"1f","name":"billing-0","obeyed":7,"trouble":["blocked"],"routes":[{"name":"app/orders",)"
      R"("names":["orders"],"inbox":true,"limit":300.0,"share":99.5,"wants":120.0,"weight":2,"finished":9,"in_flight":1,)"
      R"("partitions":[{"topic":"orders","partition":3,"next":17,"lag":null,"blocked":true}]}]})";
  CHECK(to_record(summary).key == "member 1f");
  CHECK(to_record(summary).value == value);
  CHECK(read_summary({1, "member 1f", value}) == summary);
}

TEST_CASE("a control topic has a valid name for any group") {
  CHECK(control_topic_name("billing") == "troupe-control-for-billing");
  CHECK(control_topic_name("a b") != control_topic_name("a/b"));
  CHECK(is_control_topic(control_topic_name(std::string(300, 'g'))));
  CHECK(control_topic_name(std::string(300, 'g')).size() < 250);
}

TEST_CASE("a damaged or unknown order is reported and changes nothing") {
  const auto with = [](const char* fields) {
    return fmt::format(R"({{"version":1,"by":"eve","at_ms":1,{}}})", fields);
  };
  const auto [key, value, reason] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"pause in", "", "no JSON object"},
      {"pause in", std::string(100'000, '[') + std::string(100'000, ']'), "no JSON object"},
      {"pause in", std::string(2'000'000, ' '), "over 1 MiB"},
      {"pause in", R"({"version":2,"order":"resume","route":"in"})", "version 2"},
      {"pause in", with(R"("order":"drain","route":"in")"), "does not know"},
      {"pause in", with(R"("order":"resume","route":7)"), "route"},
      {"pause in", with(R"("order":"resume","route":"in","partition":-1)"), "partition"},
      {"other", with(R"("order":"resume","route":"in")"), "its key"},
      {"limit in", with(R"("order":"limit","route":"in","per_second":1e-9,"burst":0)"), "per_second"},
      {"leave", with(R"("order":"leave","for_ms":60001)"), "for_ms"},
  }));
  control_log log;
  log.apply(to_record({told::pause, "in"}), {});
  CHECK_THAT(log.apply({orders_partition, key, value, 1}, {}).problem, Catch::Matchers::ContainsSubstring(reason));
  const std::vector<standing_order> standing = log.standing([](const group_order& each) { return each.route; });
  REQUIRE(standing.size() == 1);
  CHECK(standing[0].order.what == told::pause);
  CHECK_FALSE(log.leave());
  CHECK(log.next_order() == 2);
}

TEST_CASE("the latest order under any name of a route counts, with or without compaction") {
  test::check_property([] {
    const auto pick = [](int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); };
    std::vector<control_record> records;
    bool paused = false;
    for (int left = pick(8); left >= 0; --left) {
      paused = pick(2) == 0;
      records.push_back(to_record({paused ? told::pause : told::resume, fmt::format("name-{}", pick(3))}));
      records.back().offset = std::ssize(records);
    }
    const bool compacts = pick(2) == 0;
    control_log log;
    for (auto each = records.begin(); each != records.end(); ++each) {
      const bool is_outdated = std::ranges::count(each + 1, records.end(), each->key, &control_record::key) > 0;
      if (!compacts || !is_outdated) log.apply(*each, {});
    }
    RC_ASSERT(log.standing([](const group_order& /*any*/) { return "app/one"; }).size() == (paused ? 1U : 0U));
  });
}

TEST_CASE("a member that wants little gets that, and the others divide the rest by their busy partitions") {
  CHECK(is_close(divide_limit(300, std::vector<demand>{{1'000, 1}, {20, 1}, {1'000, 3}}), {70, 21, 209}));
  CHECK(is_close(divide_limit(300, std::vector<demand>{{0, 1}, {0, 1}, {0, 1}}), {100, 100, 100}));
  CHECK(divide_limit(300, std::vector<demand>{{0, 1}, {30, 1}})[1] > 280);
}

TEST_CASE("the shares of any demands add up to the limit, and none is 0") {
  test::check_property([] {
    const auto pick = [](int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); };
    const double limit = std::pow(10.0, pick(14) - 4);
    std::vector<demand> demands(static_cast<std::size_t>(1 + pick(20)));
    for (demand& each : demands) each = {pick(3) * std::pow(10.0, pick(15) - 3), 1 + pick(1'000)};
    const std::vector<double> shares = divide_limit(limit, demands);
    RC_ASSERT(std::abs(std::accumulate(shares.begin(), shares.end(), 0.0) / limit - 1) < 1e-9);
    RC_ASSERT(std::ranges::min(shares) > 0.0);
  });
}

TEST_CASE("a backlog counts as demand only if the limit is what holds it back") {
  const demand_meter::situation route{.limit = 300, .share = 40, .held_records = 5'000, .busy_partitions = 2};
  demand_meter meter;
  std::ignore = meter.measure({.at = time_point{1h}}, route);
  CHECK(meter.measure({.started = 20, .at = time_point{1h + 1s}}, route).per_second == Approx(22));
  CHECK(meter.measure({.started = 60, .rate_waits = 1, .at = time_point{1h + 2s}}, route) == demand{95, 2});
  CHECK(meter.measure({.at = time_point{1h + 3s}}, route).per_second == 0);  // The dispatcher has restarted.
  CHECK(meter.measure({.started = 30, .rate_waits = 2, .at = time_point{1h + 4s}, .own_limit = 30}, route).per_second ==
        30);
}

}  // namespace troupe::core
