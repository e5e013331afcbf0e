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

TEST_CASE("a click adds to the count that its key had") {
  troupe::testing::harness app{troupe::settings{}.set("troupe.transactions", "true")};
  const auto count = [](const troupe::record&, troupe::context& ctx) {
    ctx.state().put("count", std::to_string(std::stoll(ctx.state().get("count").value_or("0")) + 1));
  };
  app.route("clicks", count, {.state = troupe::testing::state_in_memory()});
  app.seed_state("clicks", "ada", "count", "41");
  app.produce("clicks", "ada", "");

  REQUIRE(app.settle());
  CHECK(app.read_state("clicks", "ada", "count") == "42");
}

TEST_CASE("a payment that its producer sent twice is receipted once") {
  troupe::testing::harness app;
  const auto receipt = [](const troupe::record&, troupe::context& ctx) { ctx.forward("receipts"); };
  app.route("payments", receipt, {.inbox = app.inbox_in_memory()});
  const troupe::output payment{.topic = "payments", .key = "ada", .value = "12.50", .headers = {{"message-id", "p1"}}};
  app.produce(payment);
  app.produce(payment);

  REQUIRE(app.settle());
  CHECK(app.records("receipts").size() == 1);
}

TEST_CASE("a quote that is over an hour old is rejected") {
  troupe::testing::harness app;
  app.route("quotes", [](const troupe::record& quote, troupe::context& ctx) {
    return ctx.now() - quote.timestamp() > 1h ? troupe::reject("it has expired") : troupe::done;
  });
  app.produce("quotes", "new", "");
  app.produce({.topic = "quotes", .key = "old", .timestamp = app.now() - 2h});

  REQUIRE(app.settle());
  CHECK(app.records("quotes-dlt").at(0).key == "old");
}

TEST_CASE("an order whose invoice was not written is billed again after a crash") {
  troupe::testing::harness app;
  declare_billing(app);
  app.create_topic("orders", 3);
  app.refuse_writes("invoices");
  app.produce("orders", "ada", "two books");
  REQUIRE_FALSE(app.settle(1min));

  app.crash();
  app.refuse_writes("invoices", false);
  REQUIRE(app.settle());
  CHECK(app.records("invoices").size() == 1);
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
