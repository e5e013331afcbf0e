// The headers by which the auditor knows a record again in a call or a dead letter.
#pragma once

#include <charconv>
#include <cstddef>
#include <string_view>

namespace troupe::seeded {

inline constexpr std::string_view assignment_header = "assignment";
inline constexpr std::string_view offset_header = "offset";

inline std::size_t number_in(std::string_view digits) {
  std::size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

}  // namespace troupe::seeded
