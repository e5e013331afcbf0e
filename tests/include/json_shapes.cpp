#include "include/json_shapes.hpp"

namespace shop {

void from_json(const nlohmann::json& json, item& read) {
  read.name = json.value("name", "");
  read.quantity = json.at("quantity");
  read.weight = json.value("weight", 0.0);
  if (json.contains("shelf")) read.shelf = json.at("shelf").get<std::uint8_t>();
}

void from_json(const nlohmann::json& json, basket& read) {
  json.at("items").get_to(read.items);
  read.coupons = json.value("coupons", 0U);
}

}  // namespace shop
