#include "core/pacing.hpp"

#include <algorithm>

namespace troupe::core {

void handoff_sizer::observe(std::size_t records, duration took) {
  constexpr duration target = std::chrono::milliseconds{1};
  if (records == 0) return;
  const auto fitting =
      static_cast<std::size_t>(target * static_cast<std::int64_t>(records) / std::max(took, duration{1}));
  size_ = std::clamp<std::size_t>(fitting, 1, std::min(largest_, size_ * 4));
}

admission::era admission::begin_call(time_point now, std::uint64_t chance) {
  if (probing()) back_off(now, chance);
  return era{era_};
}

void admission::end_call(era began, verdict last, time_point now, std::uint64_t chance) {
  if (route_.on_unavailable != on_unavailable::back_off_route || began != era{era_} || last == verdict::not_run) return;
  if (last == verdict::unavailable) {
    ++outages_;
    ++era_;
    back_off(now, chance);
  } else {
    outages_ = 0;
    closed_until_ = {};
  }
}

void admission::back_off(time_point now, std::uint64_t chance) {
  closed_until_ = later(now, backoff_after(outages_, route_.retry.backoff, chance));
}

}  // namespace troupe::core
