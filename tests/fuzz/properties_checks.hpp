// What must hold for any properties file.
#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "config/properties_file.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// UTF-8 `text` as a key or a value, with everything escaped that has a meaning in a file.
inline std::string escaped_for_properties(const std::string& text) {
  std::string escaped;
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    escaped += byte >= 0x80 || absl::ascii_isalnum(byte) ? std::string{each} : fmt::format("\\u{:04x}", byte);
  }
  return absl::StrReplaceAll(escaped, {{"\uFEFF", "\\uFEFF"}, {"\u00A0", "\\u00A0"}});
}

/// Whether both have the same keys and values, in the same order.
inline bool same_properties(const config::reading& one, const config::reading& other) {
  return std::ranges::equal(one.entries, other.entries, [](const auto& left, const auto& right) {
    return left.key == right.key && left.value == right.value;
  });
}

/// Reads `text`, which is well within the limits of a file.
inline void check_properties(const std::string& text) {
  const config::reading read = config::parse_properties(text, "a");

  std::string written;
  for (const auto& each : read.entries) {
    written += escaped_for_properties(each.key) + '=' + escaped_for_properties(each.value) + '\n';
  }
  const config::reading again = config::parse_properties(written, "a");
  require(again.problems.empty() && same_properties(read, again), "what was read is UTF-8, and can be written again");

  if (text.find('\r') != std::string::npos) return;
  const config::reading from_windows =
      config::parse_properties("\uFEFF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}), "a");
  require(same_properties(read, from_windows) && read.problems == from_windows.problems,
          "a file means the same when Windows has saved it");
}

}  // namespace troupe::fuzz
