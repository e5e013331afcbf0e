// Runs the shop's orders and stock as entities.
#include <chrono>
#include <iostream>
#include <string>
#include <troupe/rocksdb.hpp>

#include "shop.hpp"

int main(int argc, char** argv) try {
  using namespace shop;
  std::string orders = "orders";
  std::string payments = "payments";
  std::string deliveries = "deliveries";
  std::string prices = "prices";
  std::string events = "order-events";
  std::string directory = "shop-state";
  int time_to_pay = 900;
  auto config = troupe::settings::from_args(argc, argv,
                                            {
                                                {"--topic", &orders, "Where orders come from"},
                                                {"--payments", &payments, "Where payments come from"},
                                                {"--deliveries", &deliveries, "Where new stock comes from"},
                                                {"--prices", &prices, "The compacted topic of prices"},
                                                {"--events", &events, "Where shipments, cancellations and refunds go"},
                                                {"--state", &directory, "A directory for RocksDB"},
                                                {"--time-to-pay", &time_to_pay, "Seconds until an order is cancelled"},
                                            });
  troupe::consumer app{config.set("troupe.transactions", "true")};
  const troupe::state_backend disk = troupe::rocksdb::state(directory);

  const auto clerk =
      troupe::spawn<order>(app.table(prices, troupe::json<price>()), events, std::chrono::seconds{time_to_pay});
  app.entity<order, placed, paid, reserved, sold_out, overdue>(
         "order", clerk, {.concurrency = 4, .state = disk, .expire_after = std::chrono::days{90}})
      .from(orders, troupe::json<placed>())
      .from(payments, troupe::json<paid>(), &paid::order);
  app.entity<stock, delivered, reserve>("stock", troupe::spawn<stock>(), {.state = disk})
      .from(deliveries, troupe::json<delivered>());
  return app.run();
} catch (const troupe::settings_error& mistake) {
  std::cerr << mistake.what() << '\n';
  return 2;
}
