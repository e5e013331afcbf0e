// Other people's bytes, made safe for a terminal and for JSON.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/record.hpp>

namespace troupe::command {

/// What to try when the cluster is out of reach.
inline constexpr std::string_view connection_hint =
    "check bootstrap.servers (-b), security.protocol, and the sasl.* and ssl.* settings";

/// One line, with backslashes, invalid UTF-8 and all control and invisible characters escaped as in C++.
std::string escaped(std::string_view bytes);

/// Such as `1 letter` or `2 letters`.
std::string counted(std::int64_t count, std::string_view noun);

/// Records a second, without the digits that a division leaves.
std::string rate_text(double per_second);

/// RFC 3339 in UTC, with milliseconds.
std::string time_text(timestamp time);

/// Null, a string if the bytes are UTF-8, or else `{"base64": ...}`.
nlohmann::ordered_json json_bytes(const std::optional<std::string>& bytes);

/// One line of ASCII. Invalid UTF-8 in a string becomes U+FFFD.
std::string json_line(const nlohmann::ordered_json& value);

}  // namespace troupe::command
