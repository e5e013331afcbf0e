// Cutting text that may be UTF-8.
#pragma once

#include <cstddef>
#include <string_view>

namespace troupe::core {

/// At most `size` bytes of `text`, with no UTF-8 character cut in half.
inline std::string_view shortened(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return text.substr(0, size);
}

}  // namespace troupe::core
