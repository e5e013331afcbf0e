// Numbers in headers, as Spring Kafka writes them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::core {

/// Big-endian, in as many bytes as the type has.
template <std::signed_integral Number>
std::string big_endian(Number number) {
  std::string bytes;
  for (std::size_t shift = sizeof number * 8; shift > 0;) bytes.push_back(static_cast<char>(number >> (shift -= 8)));
  return bytes;
}

/// As `BigInteger.toByteArray` has it: big-endian, in the fewest bytes that keep the sign.
inline std::string big_integer(std::int64_t number) {
  std::string bytes = big_endian(number);
  const auto repeats_sign = [&] {
    return static_cast<signed char>(bytes[0]) == static_cast<signed char>(bytes[1]) >> 7;
  };
  while (bytes.size() > 1 && repeats_sign()) bytes.erase(0, 1);
  return bytes;
}

/// Reads either form. Nothing unless there are 1 to 8 bytes.
inline std::optional<std::int64_t> read_number(std::optional<std::string_view> bytes) {
  if (!bytes || bytes->empty() || bytes->size() > sizeof(std::int64_t)) return std::nullopt;
  std::int64_t number = static_cast<signed char>(bytes->front()) < 0 ? -1 : 0;
  for (const char each : *bytes) number = number << 8 | static_cast<unsigned char>(each);
  return number;
}

}  // namespace troupe::core
