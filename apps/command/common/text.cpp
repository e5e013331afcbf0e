#include "command/common/text.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace troupe::command {

using json = nlohmann::ordered_json;

std::string escaped(std::string_view bytes) {
  const std::string quoted = fmt::format("{:?}", std::string{bytes});
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}});
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string rate_text(double per_second) {
  return per_second < 1'000 ? fmt::format("{:.4g}", per_second) : fmt::format("{:.0f}", per_second);
}

std::string time_text(timestamp time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

json json_bytes(const std::optional<std::string>& bytes) {
  if (!bytes) return nullptr;
  json text = *bytes;
  const auto dumped = [&](json::error_handler_t invalid) { return text.dump(-1, ' ', false, invalid).size(); };
  if (dumped(json::error_handler_t::ignore) == dumped(json::error_handler_t::replace)) return text;
  return {{"base64", absl::Base64Escape(*bytes)}};
}

std::string json_line(const json& value) { return value.dump(-1, ' ', true, json::error_handler_t::replace); }

}  // namespace troupe::command
