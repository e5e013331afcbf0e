#include "config/times.hpp"

#include <absl/time/time.h>

namespace troupe::config {
namespace {

std::optional<absl::Duration> parse_age(std::string text) {
  const bool in_days = text.ends_with('d');
  if (in_days) text.back() = 'h';
  absl::Duration age;
  if (!absl::ParseDuration(text, &age) || (in_days && text.find_first_not_of("0123456789.") != text.size() - 1)) {
    return std::nullopt;
  }
  if (in_days) age *= 24;
  return age > absl::ZeroDuration() && age != absl::InfiniteDuration() ? std::optional{age} : std::nullopt;
}

}  // namespace

std::optional<timestamp> parse_time(const std::string& text, timestamp now) {
  if (const auto age = parse_age(text)) return now - absl::ToChronoMilliseconds(*age);
  for (const char* form : {absl::RFC3339_full, "%Y-%m-%d"}) {
    if (absl::Time time; absl::ParseTime(form, text, &time, nullptr)) {
      return timestamp{std::chrono::milliseconds{absl::ToUnixMillis(time)}};
    }
  }
  return std::nullopt;
}

}  // namespace troupe::config
