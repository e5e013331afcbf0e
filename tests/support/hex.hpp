// Fixtures of binary formats.
#pragma once

#include <absl/strings/escaping.h>

#include <string>

namespace troupe::test {

/// The bytes that `hex` spells, in which spaces may set fields apart.
inline std::string bytes_of(std::string hex) {
  std::erase(hex, ' ');
  return absl::HexStringToBytes(hex);
}

}  // namespace troupe::test
