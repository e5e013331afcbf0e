#include "observe/log_filter.hpp"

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

std::string log_filter::clean(std::string text) const {
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "[hidden]"}}, &text);
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

}  // namespace troupe::observe
