// Values and a handler for tests that do not care about them.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <troupe/troupe.hpp>

namespace troupe::test {

/// The same value for every record.
inline std::string plain(int /*number*/) { return "value"; }
/// A record's number as its value.
inline std::string numbered(int number) { return std::to_string(number); }
/// Bytes that no compression makes fewer.
inline std::string noise(std::size_t size) {
  std::mt19937 random{1};
  std::string bytes(size, '\0');
  for (char& each : bytes) each = static_cast<char>(random());
  return bytes;
}
/// A handler that is done with every record.
inline constexpr auto ignore = [](const record&) {};

}  // namespace troupe::test
