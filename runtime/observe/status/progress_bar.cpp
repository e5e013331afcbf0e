#include "observe/status/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace troupe::observe {

std::string progress_bar(const run_progress& now, core::duration time) {
  constexpr std::int64_t width = 20;
  const std::int64_t percent = now.total > 0 ? std::clamp<std::int64_t>(100 * now.done / now.total, 0, 100) : 100;
  std::string text =
      fmt::format("[{:-<{}}] {:3}%  {} of {}", std::string(static_cast<std::size_t>(percent * width / 100), '#'), width,
                  percent, now.done, now.total);
  const std::int64_t left = now.total - now.done - now.parked;
  if (left > 0 && now.done > 0) {
    const std::chrono::duration<double> estimate = time * (static_cast<double>(left) / static_cast<double>(now.done));
    const std::chrono::duration<double> most = std::chrono::years{1};
    text += fmt::format(", about {} left",
                        core::readable(std::chrono::ceil<std::chrono::seconds>(std::min(estimate, most))));
  }
  if (now.parked > 0) text += fmt::format(", {} parked", now.parked);
  if (left <= 0 && now.following > 0) text += fmt::format(", {} in retry topics or mailboxes", now.following);
  return text;
}

}  // namespace troupe::observe
