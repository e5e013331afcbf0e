// Optional values in JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace troupe::command {

/// The value, or null.
template <class Value>
nlohmann::ordered_json nullable(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json{};
}

}  // namespace troupe::command
