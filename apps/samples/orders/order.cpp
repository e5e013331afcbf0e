#include "samples/orders/order.hpp"

#include <fmt/format.h>

#include <troupe/json.hpp>

namespace orders {
namespace {

using nlohmann::json;

constexpr std::int64_t largest_amount = 1'000'000'000'000;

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
  const auto amount = field.get<troupe::decimal>();
  if (amount <= troupe::decimal{}) throw bad_order{"'amount' must be above 0"};
  if (amount > troupe::decimal::from_units(largest_amount, 0)) {
    throw bad_order{fmt::format("'amount' must be at most {}", largest_amount)};
  }
  try {
    return amount.units(2);
  } catch (const std::range_error&) {
    throw bad_order{"'amount' must have at most two decimals"};
  }
}

}  // namespace

void from_json(const json& object, order& read) {
  if (!object.is_object()) throw bad_order{fmt::format("an order must be a JSON object, not {}", object.type_name())};
  read = {.id = name_in(object, "id"), .customer = name_in(object, "customer"), .cents = cents_in(object)};
}

order parse_order(std::string_view text) {
  try {
    return troupe::json<order>()(text);
  } catch (const std::logic_error& error) {
    throw bad_order{error.what()};
  }
}

std::string to_json(const invoice& bill) {
  return json{
      {"order", bill.paid.id}, {"customer", bill.paid.customer}, {"cents", bill.paid.cents}, {"payment", bill.payment}}
      .dump();
}

}  // namespace orders
