// The other examples of entities.md, and that of tables.md.
#include <catch2/catch.hpp>
#include <troupe/testing.hpp>

#include "order.hpp"

// clang-format off
// NOLINTBEGIN(readability-convert-member-functions-to-static): most entities have members.
struct reserve { int quantity = 0; };
struct answer { bool has_stock = false; };
TROUPE_JSON(reserve, quantity)
TROUPE_JSON(answer, has_stock)

struct stock {
  using state = int;

  void on(const reserve& wanted, troupe::self<stock>& self) {
    const bool has_stock = self.state() >= wanted.quantity;
    if (has_stock) self.state() -= wanted.quantity;
    self.reply(answer{has_stock});
  }
};

struct cart {
  using state = bool;

  void on(const reserve& wanted, troupe::self<cart>& self) { self.tell<stock>("tea", wanted); }
  void on(const answer& given, troupe::self<cart>& self) { self.state() = given.has_stock; }
};

struct note { std::string text; };
template <>
struct troupe::codec<note> {
  static std::string encode(const note& value) { return value.text; }
  static note decode(std::string_view bytes) { return {std::string{bytes}}; }
};
template <>
inline constexpr std::string_view troupe::message_name<note> = "note";

struct rate { double per_euro = 0; };
TROUPE_JSON(rate, per_euro)
// NOLINTEND(readability-convert-member-functions-to-static)
// clang-format on

TEST_CASE("an order that is not paid in 15 minutes is cancelled") {
  troupe::testing::harness test;
  test.use_transactions();
  const auto orders = declare(test, troupe::testing::state_in_memory());

  test.produce("orders", "o-1", R"({"cents": 1250})");
  test.advance(14min);
  CHECK(orders.query("o-1").state->cents == 1250);
  CHECK(test.records("cancellations").empty());

  test.advance(2min);
  CHECK(test.records("cancellations").size() == 1);
}

TEST_CASE("a cart hears from the stock") {
  troupe::testing::harness test;
  test.use_transactions();
  const troupe::route_options options{.state = troupe::testing::state_in_memory()};
  test.entity<stock, reserve>("stock", troupe::spawn<stock>(), options);
  auto carts = test.entity<cart, reserve, answer>("cart", troupe::spawn<cart>(), options);
  carts.from("carts", troupe::json<reserve>());

  test.produce("carts", "ada", R"({"quantity": 1})");
  REQUIRE(test.settle());
  CHECK(carts.query("ada").state == false);
  CHECK(troupe::encode(note{"as it is"}) == "as it is");
}

TEST_CASE("a payment is converted at its currency's rate") {
  troupe::testing::harness app;
  const auto rates = app.table("rates", troupe::json<rate>());
  app.route("payments", [rates](const troupe::record& payment, troupe::context& ctx) {
    const std::optional<rate> found = rates.get(payment.key());
    if (!found) return troupe::retry("there is no rate for this currency yet");
    ctx.emit("conversions", payment.key(), std::to_string(found->per_euro));
    return troupe::done;
  });

  app.produce("rates", "CHF", R"({"per_euro": 0.5})");
  app.produce("payments", "CHF", "");
  REQUIRE(app.settle());
  CHECK(app.records("conversions").at(0).value == "0.500000");
}
