// Which keys exist, and which of them mean the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::config {

/// The one name under which Troupe keeps `key` and its aliases, librdkafka's and Java's.
std::string canonical_name(std::string_view key);

/// Every key worth suggesting: Troupe's first, then the aliases, then librdkafka's.
const std::vector<std::string>& known_names();

/// Whether Troupe or librdkafka knows `key`, if only as a Java client's.
bool is_known(std::string_view key);

/// The known key that `key` most likely stands for.
std::optional<std::string> suggestion_for(std::string_view key);

}  // namespace troupe::config
