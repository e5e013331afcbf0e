#include "core/base/time.hpp"

#include <absl/time/time.h>

#include <algorithm>

namespace troupe::core {

using std::chrono::milliseconds;

namespace {
constexpr milliseconds longest_wait = std::chrono::years{100};
}

time_point later(time_point now, milliseconds wait) { return now + std::clamp(wait, milliseconds{0}, longest_wait); }

milliseconds backoff_after(int failures, const backoff& policy, std::uint64_t chance) {
  const milliseconds longest = std::min(policy.longest, longest_wait);
  milliseconds wait = std::min(policy.first, longest);
  for (int doubled = 1; doubled < failures && wait.count() > 0 && wait < longest; ++doubled) {
    wait = std::min(wait * 2, longest);
  }
  return wait - wait * static_cast<std::int64_t>(chance % 201) / 1'000;
}

std::string readable(duration span) {
  return absl::FormatDuration(absl::FromChrono(std::chrono::round<milliseconds>(span)));
}

}  // namespace troupe::core
