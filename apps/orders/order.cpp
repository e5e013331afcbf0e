#include "orders/order.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace orders {
namespace {

using nlohmann::json;

/// Up to here a double holds every amount in cents exactly.
constexpr double largest_amount = 1e12;

const json& required(const json& object, std::string_view field) {
  const auto found = object.find(field);
  if (found == object.end() || found->is_null()) throw bad_order{fmt::format("an order needs the field '{}'", field)};
  return *found;
}

std::string name_in(const json& object, std::string_view field) {
  const json& name = required(object, field);
  if (name.is_number_integer()) return name.dump();
  if (name.is_string() && !name.get_ref<const std::string&>().empty()) return name.get<std::string>();
  throw bad_order{fmt::format("'{}' must be a whole number or a string that is not empty", field)};
}

std::int64_t cents_in(const json& object) {
  const json& field = required(object, "amount");
  if (!field.is_number()) {
    throw bad_order{fmt::format("'amount' must be a number such as 12.50, not a JSON {}", field.type_name())};
  }
  const auto amount = field.get<double>();
  if (amount <= 0) throw bad_order{"'amount' must be above 0"};
  if (amount > largest_amount) throw bad_order{fmt::format("'amount' must be at most {:.0f}", largest_amount)};
  const std::int64_t cents = std::llround(amount * 100);
  if (static_cast<double>(cents) / 100 != amount) throw bad_order{"'amount' must have at most two decimals"};
  return cents;
}

}  // namespace

order parse_order(std::string_view text) {
  const auto object = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (object.is_discarded()) throw bad_order{"an order must be valid JSON in UTF-8"};
  if (!object.is_object()) throw bad_order{fmt::format("an order must be a JSON object, not {}", object.type_name())};
  return {.id = name_in(object, "id"), .customer = name_in(object, "customer"), .cents = cents_in(object)};
}

std::string to_json(const invoice& bill) {
  return json{
      {"order", bill.paid.id}, {"customer", bill.paid.customer}, {"cents", bill.paid.cents}, {"payment", bill.payment}}
      .dump();
}

}  // namespace orders
