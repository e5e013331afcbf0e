#include "core/attempt/retry_decision.hpp"

#include <algorithm>

#include "core/base/time.hpp"
#include "core/formats/retry_copy.hpp"

namespace troupe::core {
namespace {

using std::chrono::milliseconds;

// A copy that waits longer than its tier's would hold up those behind it, so it skips the tiers that are too short.
retry_decision postpone(const std::vector<milliseconds>& waits, int after_tier, milliseconds least) {
  const auto chosen =
      std::find_if(waits.begin() + after_tier, waits.end() - 1, [&](auto wait) { return wait >= least; });
  const milliseconds wait = std::min<milliseconds>(std::max(*chosen, least), longest_retry_wait);
  return {retry_decision::kind::retry_topic, wait, static_cast<int>(chosen - waits.begin()) + 1};
}

}  // namespace

retry_decision decide_retry(const attempt& failed, int failures, const route_options& route, std::uint64_t chance,
                            std::optional<int> tier) {
  const milliseconds wait = failed.after.value_or(backoff_after(failures, route.retry.backoff, chance));
  if (failed.what == verdict::retry) {
    const milliseconds asked = failed.after.value_or(milliseconds{0});
    const bool has_next_tier = tier && *tier < std::ssize(route.retry_topics);
    const bool stays = tier.value_or(0) == 0 && failures < route.retry.attempts;
    if (stays && (!has_next_tier || asked < route.retry_topics.front())) return {retry_decision::kind::retry, wait};
    if (has_next_tier) return postpone(route.retry_topics, *tier, asked);
  }
  if (route.on_exhausted == on_exhausted::hold_lane) return {retry_decision::kind::hold, wait};
  return {route.on_exhausted == on_exhausted::stop ? retry_decision::kind::stop : retry_decision::kind::dead_letter};
}

}  // namespace troupe::core
