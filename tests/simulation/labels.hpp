// The headers by which the auditor knows a record again in a call or a dead letter.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <troupe/record.hpp>

namespace troupe::seeded {

inline constexpr std::string_view assignment_header = "assignment";
inline constexpr std::string_view offset_header = "offset";

/// The state's value that has the number of the lane's last call.
inline constexpr std::string_view last_call_name = "last";
/// One that is put and erased in turn.
inline constexpr std::string_view odd_name = "odd";

inline constexpr std::string_view group_name = "seeded";

inline std::size_t number_in(std::string_view digits) {
  std::size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

/// The first header of this name, which a dead letter or a copy must have.
inline std::string_view header_of(const output& record, std::string_view name) {
  return std::ranges::find(record.headers, name, &header::name)->value.value();
}

inline std::size_t assignment_of(const record& given) { return number_in(given.header(assignment_header).value()); }

/// In the topic that it was fetched from, which for a copy is not what `offset()` says.
inline std::int64_t offset_of(const record& given) {
  return static_cast<std::int64_t>(number_in(given.header(offset_header).value()));
}

}  // namespace troupe::seeded
