#include "observe/log/log_filter.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <utility>

namespace troupe::observe {

std::optional<std::string> log_filter::admit(const core::log_line& line, core::time_point now) {
  if (line.kind.empty()) return clean(line.text);
  allowance& own = kinds_[line.kind];
  if (now >= own.renews_at) own = {now + period, line.burst, own.skipped};
  if (own.left == 0) {
    ++own.skipped;
    return std::nullopt;
  }
  --own.left;
  const std::uint64_t skipped = std::exchange(own.skipped, 0);
  return clean(line.text) + (skipped == 0 ? "" : fmt::format(" ({} more like this were not logged)", skipped));
}

std::vector<std::string> log_filter::take_omissions() {
  std::vector<std::string> lines;
  for (auto& [kind, own] : kinds_) {
    if (own.skipped > 0)
      lines.push_back(clean(fmt::format("not logged: {} more about {}", std::exchange(own.skipped, 0), kind)));
  }
  return lines;
}

std::string log_filter::clean(std::string text) const {
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "[hidden]"}}, &text);
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

}  // namespace troupe::observe
