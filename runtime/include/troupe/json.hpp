// A decoder for JSON. Only a program that includes this needs nlohmann/json.
#pragma once

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace troupe {

/// JSON that nests deeper does not decode. Copying or printing it would recurse, and could overflow the stack.
inline constexpr int deepest_json = 256;

namespace detail {

inline void check_json_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      at += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > deepest_json) {
      throw std::length_error{"the JSON nests more than " + std::to_string(deepest_json) + " levels deep; flatten it"};
    }
  }
}

// The parser's messages end with a quote from the value, which must not reach the log or the status page.
inline nlohmann::json parse_json(std::string_view text) {
  check_json_depth(text);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw std::invalid_argument{
        std::string{message.substr(0, std::min(message.find("; last read"), message.find(" parsing '")))}};
  }
}

}  // namespace detail

/// Decodes a value as JSON, into any type that has a `from_json`: `app.route("orders", troupe::json<order>(), ship)`.
template <class Value = nlohmann::json>
[[nodiscard]] auto json() {
  return [](std::string_view text) -> Value { return detail::parse_json(text).get<Value>(); };
}

}  // namespace troupe
