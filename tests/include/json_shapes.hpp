// A type whose from_json is compiled without <troupe/json.hpp>.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace shop {

/// A line of a basket.
struct item {
  std::string name;
  int quantity = 0;
  double weight = 0;
  std::uint8_t shelf = 0;
};

/// Has no to_json.
struct basket {
  std::vector<item> items;
  int parent = -1;
  unsigned coupons = 0;
};

/// These use `get_to`, `get`, `value` and an implicit conversion.
void from_json(const nlohmann::json& json, item& read);
void from_json(const nlohmann::json& json, basket& read);

}  // namespace shop
