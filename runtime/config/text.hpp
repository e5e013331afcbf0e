// Small judgements about text that the user wrote.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace troupe::config {

/// Stands in a message for a value that may be a secret.
inline constexpr const char* hidden = "[hidden]";

/// `text` with control and invisible characters escaped, and cut short if it is long.
std::string printable(std::string_view text);

/// Whether a setting or flag of this name holds something that must never be printed.
bool names_a_secret(std::string_view name);

/// Whether `value` has a secret inside it, as a URL or two run-together lines may.
bool contains_a_secret(std::string_view value);

/// `value` up to a `#` comment, for values that cannot contain one. Spaces before the comment go too.
std::string without_comment(std::string_view value);

/// Whether `text` is in single or double quotes.
bool is_quoted(std::string_view text);

/// A number or a word from a fixed list, without a comment or quotes.
std::string bare_word(std::string_view value);

/// The name that `typed` most likely misspells, if one is close. Case and separators do not count.
std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> names);

}  // namespace troupe::config
