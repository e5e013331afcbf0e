#include "core/route_policy.hpp"

#include "core/time.hpp"

namespace troupe::core {

ruling rule_on(const attempt& failed, int failures, const route_options& route, std::uint64_t chance) {
  const std::chrono::milliseconds wait = failed.after.value_or(backoff_after(failures, route.retry.backoff, chance));
  if (failed.what == verdict::retry && failures < route.retry.attempts) return {ruling::kind::retry, wait};
  if (route.on_exhausted == on_exhausted::hold_lane) return {ruling::kind::hold, wait};
  return {route.on_exhausted == on_exhausted::stop ? ruling::kind::stop : ruling::kind::divert};
}

}  // namespace troupe::core
