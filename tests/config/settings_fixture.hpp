// Shorthands for the tests of `resolve`.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "config/properties_file.hpp"
#include "config/resolve.hpp"
#include "support/catch.hpp"

namespace troupe::config {

using Catch::Matchers::ContainsSubstring;

/// Resolves a file with these lines, on top of brokers and a group.
inline resolved from_file(const std::string& text) {
  settings given;
  given.set("bootstrap.servers", "127.0.0.1:1").set("group.id", "shop");
  detail::settings_access::add(given, parse_properties(text, "a.properties"));
  return resolve(given);
}

/// One text with all these lines.
inline std::string joined(const std::vector<std::string>& lines) { return fmt::format("{}", fmt::join(lines, "\n")); }

/// The one mistake in a file with these lines.
inline std::string mistake_in(const std::string& text) {
  const auto problems = from_file(text).problems;
  CAPTURE(text, problems);
  REQUIRE(problems.size() == 1);
  return problems.front();
}

/// Resolves a file that must have no mistake.
inline resolved accepted(const std::string& text) {
  auto result = from_file(text);
  CAPTURE(text, result.problems);
  REQUIRE(result.problems.empty());
  return result;
}

}  // namespace troupe::config
