// A decoder for JSON. Only a program that includes this needs nlohmann/json.
#pragma once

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

}  // namespace detail

/// Decodes a value as JSON, into any type that has a `from_json`: `app.route("orders", troupe::json<order>(), ship)`.
template <class Value = nlohmann::json>
[[nodiscard]] auto json() {
  return [](std::string_view text) -> Value {
    detail::check_json_depth(text);
    return nlohmann::json::parse(text).get<Value>();
  };
}

}  // namespace troupe
