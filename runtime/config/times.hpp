// Points in time, as people write them.
#pragma once

#include <optional>
#include <string>
#include <troupe/record.hpp>

namespace troupe::config {

/// Reads RFC 3339, a date in UTC, or an age such as `90m` or `7d`.
std::optional<timestamp> parse_time(const std::string& text, timestamp now);

}  // namespace troupe::config
