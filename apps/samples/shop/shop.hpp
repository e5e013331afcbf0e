// A shop's business: an order reserves its stock, waits for its payment, and is shipped or cancelled.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/entity.hpp>
#include <utility>

namespace shop {

// clang-format off
// What the topics hold. The key of an order is its id, and that of a delivery or a price is the product.
struct placed { std::string product; std::int32_t quantity = 0; };
struct paid { std::string order; std::int64_t cents = 0; };
struct delivered { std::int32_t quantity = 0; };
struct price { std::int32_t cents = 0; };
struct event { std::string what; std::string product{}; std::int32_t quantity = 0; std::int64_t cents = 0; };
TROUPE_JSON(placed, product, quantity)
TROUPE_JSON(paid, order, cents)
TROUPE_JSON(delivered, quantity)
TROUPE_JSON(price, cents)
TROUPE_JSON(event, what, product, quantity, cents)

// What orders and stock tell each other, and the order's timer.
struct reserve { std::int32_t quantity = 0; };
struct reserved {};
struct sold_out {};
struct overdue {};
TROUPE_JSON(reserve, quantity)
TROUPE_JSON(reserved)
TROUPE_JSON(sold_out)
TROUPE_JSON(overdue)

struct shelf { std::int64_t available = 0; };
struct order_state {
  std::optional<placed> items;  // A payment may come first.
  std::int64_t owed = 0;
  std::int64_t received = 0;
  bool has_stock = false;
  bool is_closed = false;
};
TROUPE_JSON(shelf, available)
TROUPE_JSON(order_state, items, owed, received, has_stock, is_closed)
// clang-format on

/// One product.
struct stock {
  using state = shelf;

  static void on(const delivered& more, troupe::self<stock>& self) { self.state().available += more.quantity; }

  static void on(const reserve& wanted, troupe::self<stock>& self) {
    if (self.state().available < wanted.quantity) return self.reply(sold_out{});
    self.state().available -= wanted.quantity;
    self.reply(reserved{});
  }
};

/// One order. Each gets one event that closes it, and every cent that is not charged is refunded.
class order {
 public:
  using state = order_state;
  using self_type = troupe::self<order>;

  order(troupe::table_ref<price> prices, std::string events, std::chrono::seconds time_to_pay)
      : prices_{std::move(prices)}, events_{std::move(events)}, time_to_pay_{time_to_pay} {}

  troupe::outcome on(const placed& items, self_type& self) const {
    const std::optional<price> each = prices_.get(items.product);
    if (!each || items.quantity < 1) return troupe::reject("order at least 1 of a product that has a price");
    if (self.state().items) return troupe::done;  // The producer has repeated it.
    self.state().items = items;
    self.state().owed = std::int64_t{each->cents} * items.quantity;
    self.tell<stock>(items.product, reserve{items.quantity});
    self.after("payment", time_to_pay_, overdue{});
    return troupe::done;
  }

  troupe::outcome on(const paid& payment, self_type& self) const {
    if (payment.cents < 1 || payment.cents > 1'000'000'000'000) return troupe::reject("pay from 1 to 10^12 cents");
    if (!self.state().items) self.after("payment", time_to_pay_, overdue{});
    self.state().received += payment.cents;
    self.state().is_closed ? refund(self) : ship_if_ready(self);
    return troupe::done;
  }

  void on(const reserved& /*answer*/, self_type& self) const {
    self.state().has_stock = true;
    self.state().is_closed ? give_stock_back(self) : ship_if_ready(self);
  }

  void on(const sold_out& /*answer*/, self_type& self) const {
    if (!self.state().is_closed) close("sold out", 0, self);
  }

  void on(const overdue& /*timer*/, self_type& self) const {
    if (!self.state().items) return refund(self);
    if (self.state().received >= self.state().owed) return;  // It only waits for the stock's answer.
    close("unpaid", 0, self);
    if (self.state().has_stock) give_stock_back(self);
  }

 private:
  void ship_if_ready(self_type& self) const {
    if (self.state().has_stock && self.state().received >= self.state().owed) close("shipped", self.state().owed, self);
  }

  void close(std::string how, std::int64_t charged, self_type& self) const {
    const placed items = self.state().items.value_or(placed{});
    self.emit(events_, self.id(), troupe::encode(event{std::move(how), items.product, items.quantity, charged}));
    self.cancel("payment");
    self.state().is_closed = true;
    self.state().received -= charged;
    refund(self);
  }

  void refund(self_type& self) const {
    const std::int64_t cents = std::exchange(self.state().received, 0);
    if (cents > 0) self.emit(events_, self.id(), troupe::encode(event{.what = "refunded", .cents = cents}));
  }

  static void give_stock_back(self_type& self) {
    const placed items = self.state().items.value_or(placed{});
    self.tell<stock>(items.product, delivered{items.quantity});
  }

  troupe::table_ref<price> prices_;
  std::string events_;
  std::chrono::seconds time_to_pay_;
};

}  // namespace shop
