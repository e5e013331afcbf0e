#include "actors/dispatcher/handoff_sizer.hpp"

#include <algorithm>

namespace troupe::core {

void handoff_sizer::observe(std::size_t records, duration took) {
  if (records == 0) return;
  const auto fitting =
      static_cast<std::size_t>(target_ * static_cast<std::int64_t>(records) / std::max(took, duration{1}));
  size_ = std::clamp<std::size_t>(fitting, 1, std::min(largest_, size_ * 4));
}

}  // namespace troupe::core
