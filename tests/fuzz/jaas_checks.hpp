// What must hold for any value of sasl.jaas.config.
#pragma once

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "config/steps.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// What a JAAS line is translated to.
struct login {
  std::string user;
  std::string password;

  friend bool operator==(const login&, const login&) = default;
};

/// A JAAS line for `given`, with its values in `quote`.
inline std::string jaas_line(const login& given, char quote) {
  const auto quoted = [mark = std::string{quote}](const std::string& text) {
    return mark + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {mark, '\\' + mark}}) + mark;
  };
  return fmt::format("a.PlainLoginModule required username={} password={};", quoted(given.user),
                     quoted(given.password));
}

/// Translates `line`, and checks that it gave either a whole login or one mistake.
inline std::optional<login> translated(const std::string& line) {
  const std::string key = "sasl.jaas.config";
  config::draft all;
  all.put({key, line, key, "a:1", true, 1});
  config::translate_jaas(all);

  const auto user = all.find("sasl.username");
  const auto password = all.find("sasl.password");
  require(!all.find(key), "librdkafka never gets the JAAS line");
  if (!user && !password) {
    require(all.problems().size() == (line.empty() ? 0U : 1U), "a line that gives no login is one mistake");
    return std::nullopt;
  }
  require(user && password && all.problems().empty(), "a login is whole");
  require(password->secret && (password->value.empty() || std::ranges::count(all.secrets(), password->value) == 1),
          "the password is kept out of messages");
  return login{user->value, password->value};
}

/// Checks that `given` comes through in both kinds of quotes.
inline void check_login(const login& given) {
  for (const char quote : {'"', '\''}) {
    require(translated(jaas_line(given, quote)) == given, "any quoted user and password are read as they are");
  }
}

/// Translates any `line`.
inline void check_jaas(const std::string& line) {
  if (const auto given = translated(line)) check_login(*given);
}

}  // namespace troupe::fuzz
