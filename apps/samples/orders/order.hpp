// Orders and invoices, and their JSON.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace orders {

/// An order that no attempt can bill. `what()` says what is wrong with it.
class bad_order : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A valid order.
struct order {
  std::string id;          ///< The shop's name for it.
  std::string customer;    ///< Who pays.
  std::int64_t cents = 0;  ///< How much; above 0.
};

/// A paid order.
struct invoice {
  order paid;           ///< What was paid for.
  std::string payment;  ///< The same at every attempt at one record, so readers can drop repeats.
};

/// Reads `{"id": "o-1", "customer": "ada", "amount": 12.50}` and ignores other fields. Throws `bad_order`.
order parse_order(std::string_view text);

/// One line of JSON, without the line break.
std::string to_json(const invoice& bill);

}  // namespace orders
