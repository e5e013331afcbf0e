// The examples of testing.md.
#include <troupe/testing.hpp>

#include "support/catch.hpp"

using namespace std::chrono_literals;

// main() passes its troupe::consumer to the same function.
void declare_billing(troupe::supervision_tree& app) {
  app.route("orders", [](const troupe::record& order, troupe::context& ctx) {
    if (order.value().empty()) return troupe::reject("an order needs a body");
    ctx.emit("invoices", order.key(), order.value());
    return troupe::done;
  });
}

TEST_CASE("an empty order is dead-lettered, and the customer's next one is billed") {
  troupe::testing::harness app;
  declare_billing(app);
  app.produce("orders", "ada", "");
  app.produce("orders", "ada", "two books");

  REQUIRE(app.settle());
  CHECK(app.records("orders-dlt").size() == 1);
  CHECK(app.records("invoices").at(0).value == "two books");
}

TEST_CASE("a call that takes too long is tried again") {
  troupe::testing::harness app;
  int calls = 0;
  const auto slow_at_first = [&](const troupe::record&) { app.advance(++calls == 1 ? 4s : 0s); };
  app.route("orders", slow_at_first, {.deadline = 3s});
  app.produce("orders", "ada", "two books");

  REQUIRE(app.settle());
  CHECK(calls == 2);
}

TEST_CASE("an order is not committed before its invoice is written, whatever happens to the consumer") {
  troupe::testing::harness app;
  declare_billing(app);
  app.refuse_writes("invoices");
  app.produce("orders", "ada", "two books");
  for (const auto disturb : {&troupe::testing::harness::rebalance, &troupe::testing::harness::lose_partitions,
                             &troupe::testing::harness::crash}) {
    (app.*disturb)();
    CHECK_FALSE(app.settle(1min));
    CHECK(app.committed("orders") == 0);
    CHECK_FALSE(app.snapshot().partitions.at(0).waiting_for.empty());
  }

  app.refuse_writes("invoices", false);
  CHECK(app.settle());
  app.stop();
  CHECK(app.records("invoices").size() == 1);
  CHECK(app.failure() == std::nullopt);
}
