// A record's headers as one run of bytes, in memory only. Each is its name and its value, each a size and then the
// bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/record.hpp>
#include <vector>

namespace troupe::core {

/// Bytes that may be null.
using nullable_bytes = std::optional<std::string_view>;

/// The size of a name or a value.
using field_size = std::int32_t;
/// That of a null one.
inline constexpr field_size null_field = -1;

/// Adds a name or a value.
inline void append_field(std::string& bytes, nullable_bytes field) {
  const auto size = std::bit_cast<std::array<char, sizeof(field_size)>>(  //
      field ? static_cast<field_size>(field->size()) : null_field);
  bytes.append(size.data(), size.size()).append(field.value_or(""));
}

/// Removes the first name or value, and returns it.
inline nullable_bytes take_field(std::string_view& bytes) {
  field_size size = 0;
  std::memcpy(&size, bytes.data(), sizeof size);
  bytes.remove_prefix(sizeof size);
  if (size == null_field) return std::nullopt;
  const std::string_view field = bytes.substr(0, static_cast<std::size_t>(size));
  bytes.remove_prefix(field.size());
  return field;
}

/// A copy of all, in order.
inline std::vector<header> unpack_headers(std::string_view bytes) {
  std::vector<header> all;
  while (!bytes.empty()) {
    const std::string_view name = take_field(bytes).value_or("");
    all.push_back({std::string{name}, std::optional<std::string>{take_field(bytes)}});
  }
  return all;
}

}  // namespace troupe::core
