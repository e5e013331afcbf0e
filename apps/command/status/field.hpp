// Reads JSON from a server that is not trusted.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace troupe::status {

/// A view of a JSON value, which must outlive it. What is missing or has another type reads as empty.
class field {
 public:
  /// A view of `value`, or of nothing if that is null.
  explicit field(const nlohmann::json* value) : value_{value} {}

  /// A member of this object.
  [[nodiscard]] field operator[](const char* name) const;
  /// The elements of this array.
  [[nodiscard]] std::vector<field> elements() const;

  /// Whether it is there and not null.
  [[nodiscard]] bool exists() const;
  /// Whether it is `true`.
  [[nodiscard]] bool is_true() const;
  /// A whole number from 0 up.
  [[nodiscard]] std::optional<std::int64_t> count() const;
  /// Any number, or 0.
  [[nodiscard]] double number() const;
  /// A string as one line that is safe for a terminal, cut short if it is very long.
  [[nodiscard]] std::string text() const;

 private:
  const nlohmann::json* value_;
};

}  // namespace troupe::status
