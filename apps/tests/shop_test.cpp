// The shop's business, on the test kit's clock. The chaos run audits it on Apache Kafka.
#include "samples/shop/shop.hpp"

#include <troupe/testing.hpp>

#include "support/catch.hpp"

namespace shop {

TEST_CASE("the shop refunds every payment for an order that was never placed") {
  troupe::testing::harness test;
  test.use_transactions();
  const auto clerk =
      troupe::spawn<order>(test.table("prices", troupe::json<price>()), "events", std::chrono::minutes{15});
  test.entity<order, placed, paid, reserved, sold_out, overdue>("order", clerk,
                                                                {.state = troupe::testing::state_in_memory()})
      .from("payments", troupe::json<paid>(), &paid::order);
  test.create_topic("prices", 1);

  std::vector<std::int64_t> refunds;
  for (const std::int64_t cents : {100, 250}) {
    test.produce("payments", "", troupe::encode(paid{"o-1", cents}));
    test.advance(std::chrono::minutes{16});
  }
  for (const troupe::output& each : test.records("events")) {
    refunds.push_back(troupe::codec<event>::decode(each.value.value()).cents);
  }
  CHECK(refunds == std::vector<std::int64_t>{100, 250});
}

}  // namespace shop
