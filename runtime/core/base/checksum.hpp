// The checksum in commit metadata and in topics' names.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace troupe::core {

/// CRC-32. Its results are stored, so it must never change.
inline std::uint32_t checksum(std::string_view text) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace troupe::core
