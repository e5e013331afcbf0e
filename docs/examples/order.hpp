// The first example of entities.md, and the README's.
#pragma once

#include <cstdint>
#include <string>
#include <troupe/entity.hpp>

using namespace std::chrono_literals;

// clang-format off
// NOLINTBEGIN(readability-convert-member-functions-to-static): most entities have members.
struct placed { std::int64_t cents = 0; };
struct paid { std::string order; };
struct overdue {};
struct bill { std::int64_t cents = 0; };
TROUPE_JSON(placed, cents)
TROUPE_JSON(paid, order)
TROUPE_JSON(overdue)
TROUPE_JSON(bill, cents)

struct order {
  using state = bill;

  void on(const placed& message, troupe::self<order>& self) {
    self.state().cents = message.cents;
    self.after("payment", 15min, overdue{});
  }
  void on(const paid&, troupe::self<order>& self) {
    self.emit(self.cancel("payment") ? "shipments" : "refunds", self.id(), troupe::encode(self.state()));
    self.erase();
  }
  void on(const overdue&, troupe::self<order>& self) { self.emit("cancellations", self.id(), "unpaid"); }
};

inline auto declare(troupe::supervision_tree& app, const troupe::state_backend& disk) {
  auto orders = app.entity<order, placed, paid, overdue>("order", troupe::spawn<order>(), {.state = disk});
  orders.from("orders", troupe::json<placed>());                 // the id is the record's key
  orders.from("payments", troupe::json<paid>(), &paid::order);   // or comes from the message
  return orders;
}
// NOLINTEND(readability-convert-member-functions-to-static)
// clang-format on
