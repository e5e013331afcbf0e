#include "config/environment.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "config/names.hpp"
#include "config/text.hpp"

namespace troupe::config {
namespace {

constexpr std::string_view prefix = "TROUPE_";

/// The variable that sets `key`. Troupe's own keys bring the prefix with them.
std::string variable_for(const std::string& key) {
  const auto name = absl::StrReplaceAll(absl::AsciiStrToUpper(key), {{".", "_"}});
  return name.starts_with(prefix) ? name : std::string{prefix} + name;
}

/// The key that `variable` sets. Troupe's own come first, so `TROUPE_LOG_LEVEL` is not librdkafka's `log_level`.
std::optional<std::string> key_for(const std::string& variable) {
  const auto& keys = known_names();
  if (const auto found = std::ranges::find(keys, variable, variable_for); found != keys.end()) return *found;
  auto key = absl::StrReplaceAll(absl::AsciiStrToLower(variable.substr(prefix.size())), {{"_", "."}});
  return is_known(key) ? std::optional{std::move(key)} : std::nullopt;
}

/// The variable that `variable` misspells.
std::optional<std::string> meant_by(const std::string& variable) {
  std::vector<std::string> endings;
  for (const auto& key : known_names()) endings.push_back(variable_for(key).substr(prefix.size()));
  const auto exit_request = nearest(variable.substr(prefix.size()), endings);
  return exit_request ? std::optional{std::string{prefix} + *exit_request} : std::nullopt;
}

}  // namespace

reading read_environment(std::vector<std::string> variables) {
  std::ranges::sort(variables);  // Which of two aliases wins must not depend on the shell.
  reading result;
  for (const auto& variable : variables) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(variable, absl::MaxSplits('=', 1));
    const auto& [name, value] = parts;
    if (!name.starts_with(prefix) || value.empty()) continue;
    if (const auto key = key_for(name)) {
      result.entries.push_back({*key, value, printable(name)});
    } else if (const auto meant = meant_by(name)) {
      const bool secret = names_a_secret(name) || names_a_secret(*meant) || contains_a_secret(value);
      result.problems.push_back(fmt::format("environment: {}={}: unknown setting; did you mean {}?", printable(name),
                                            secret ? hidden : printable(value), *meant));
    } else {
      result.notes.push_back(fmt::format("environment: {} is ignored: it names no setting", printable(name)));
    }
  }
  return result;
}

}  // namespace troupe::config
