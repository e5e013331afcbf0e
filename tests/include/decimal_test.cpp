// troupe::decimal keeps every digit.
#include <random>
#include <troupe/json.hpp>

#include "support/catch.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using troupe::decimal;

struct bill {
  decimal total;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(bill, total)

struct copied {
  decimal first;
};
void from_json(const nlohmann::json& json, copied& read) { nlohmann::json(json).at(0).get_to(read.first); }

}  // namespace

TEST_CASE("a decimal has the digits of a JSON number or string, and writes them") {
  for (const std::string text : {"1234567890123456.78", "12.50", "0.00", "-0.07", "7", "1.0000000000000000001",
                                 "123456789012345678901234567890123456.78", "18446744073709551616"}) {
    CHECK(troupe::json<bill>()(R"({"total": )" + text + "}").total.to_string() == text);
    CHECK(nlohmann::json(troupe::json<decimal>()('"' + text + '"')) == text);
  }
  CHECK(decimal{"1.5e3"}.to_string() == "1500");
  CHECK(decimal{"-0e-999999999999999999999"} == decimal{});
  const auto both = troupe::json<std::vector<decimal>>()("[1234567890123456.78, 1234567890123456.79]");
  CHECK(both[1].units(2) - both[0].units(2) == 1);
}

TEST_CASE("what is no exact decimal is refused, with its field named") {
  for (const std::string text : {"true", "null", "1e38", "1e-39", R"("")", R"("1,50")", R"(" 1")", R"("1.")"}) {
    CAPTURE(text);
    CHECK_THROWS_WITH(troupe::json<bill>()(R"({"total": )" + text + "}"), ContainsSubstring("field total: a decimal"));
  }
  CHECK(troupe::json<copied>()("[1234567890123456.78]").first == decimal{"1234567890123456.78"});
  CHECK_THROWS_WITH(troupe::json<copied>()("[1234567890123456.78, 1234567890123456.79]"), ContainsSubstring("a copy"));
  CHECK_THROWS_WITH(nlohmann::json(0.1).get<decimal>(), ContainsSubstring("already a double"));
}

TEST_CASE("a decimal converts to minor units exactly, and compares as they do") {
  CHECK(decimal{"12.500"}.units(2) == 1'250);
  CHECK(decimal{"-92233720368547758.08"}.units(2) == std::numeric_limits<std::int64_t>::min());
  CHECK_THROWS_WITH(decimal{"92233720368547758.08"}.units(2), ContainsSubstring("exceeds 64 bits"));
  CHECK_THROWS_WITH(decimal{"1.005"}.units(2), ContainsSubstring("more than 2 decimals"));

  std::mt19937_64 random{1};
  const auto any = [&] { return static_cast<std::int64_t>(random()) >> random() % 64; };
  for (int round = 0; round < 2'000; ++round) {
    const std::int64_t left = any();
    const std::int64_t right = any();
    const auto places = static_cast<int>(random() % 30);
    CAPTURE(left, right, places);
    const decimal read = troupe::json<decimal>()(decimal::from_units(left, places).to_string());
    REQUIRE(read.units(places) == left);
    REQUIRE((read < decimal::from_units(right, places)) == (left < right));
    REQUIRE((read == decimal::from_units(right, places)) == (left == right));
  }
}
