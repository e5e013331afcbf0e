#include "config/text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

namespace troupe::config {
namespace {

constexpr std::size_t longest_printed = 400;

std::string dotted(std::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(std::string{name}), {{"_", "."}, {"-", "."}});
}

/// Levenshtein's distance.
std::size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  const auto quoted = fmt::format("{:?}", std::string{text.substr(0, longest_printed)});
  const auto escaped = absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}});
  return text.size() > longest_printed ? escaped + "..." : escaped;
}

bool names_a_secret(std::string_view name) {
  constexpr std::array parts{"passw", "passphrase", "secret", "jaas", "key.pem", "user.info", "oauthbearer.config"};
  constexpr std::array endings{".key", "token"};
  const auto plain = dotted(name);
  return std::ranges::any_of(parts, [&](const char* part) { return absl::StrContains(plain, part); }) ||
         std::ranges::any_of(endings, [&](const char* exit_request) { return plain.ends_with(exit_request); });
}

bool contains_a_secret(std::string_view value) {
  const auto equals = value.rfind('=');
  const auto at = value.rfind('@');
  return (equals != std::string_view::npos && names_a_secret(value.substr(0, equals))) ||
         (at != std::string_view::npos && value.find(':') < at) || value.find("PRIVATE KEY") != std::string_view::npos;
}

std::string without_comment(std::string_view value) {
  std::string kept{value.substr(0, value.find('#'))};
  absl::StripAsciiWhitespace(&kept);
  return kept;
}

bool is_quoted(std::string_view text) {
  return text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
}

std::string bare_word(std::string_view value) {
  const auto word = without_comment(value);
  return is_quoted(word) ? word.substr(1, word.size() - 2) : word;
}

std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> names) {
  const auto plain = dotted(typed);
  std::size_t too_many = std::min<std::size_t>(plain.size() / 4, 3) + 1;
  std::optional<std::string> best;
  for (const auto& name : names) {
    if (std::max(plain.size(), name.size()) - std::min(plain.size(), name.size()) >= too_many) continue;
    if (const auto edits = edits_between(plain, dotted(name)); edits < too_many) {
      too_many = edits;
      best = name;
    }
  }
  return best;
}

}  // namespace troupe::config
