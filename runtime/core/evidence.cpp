#include "core/evidence.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace troupe::core {
namespace {

// Each window costs a commit and each death a restart. So a few suspects run one by one at once, and many first in
// windows that are neither numerous nor, for the one that holds the killer, long.
std::int64_t step_for(std::int64_t suspects) { return suspects <= 4 ? 1 : std::max<std::int64_t>(suspects / 128, 32); }

int accuse(std::int64_t offset, std::map<std::int64_t, int>& kills) {
  if (!kills.contains(offset) && kills.size() >= most_accused) kills.erase(std::prev(kills.end()));
  return ++kills[offset];
}

}  // namespace

evidence take_over(evidence found, int kills_for_verdict) {
  if (kills_for_verdict == 0) return {};
  const std::optional<offset_range> window = std::exchange(found.window, std::nullopt);
  if (!std::exchange(found.open, true)) return found;

  if (found.level < suspicion::windowed) {
    found.level = found.level == suspicion::none ? suspicion::noted : suspicion::windowed;
    return found;
  }
  if (!window) return found;  // None of its records was running.

  const std::int64_t width = window->end - window->begin;
  const bool was_isolated = std::exchange(found.level, suspicion::isolated) == suspicion::isolated;
  found.horizon = window->end;
  found.step = was_isolated ? 1 : step_for(width);
  if (was_isolated && width == 1 && accuse(window->begin, found.kills) >= kills_for_verdict) {
    return {.open = true, .level = suspicion::noted, .kills = std::move(found.kills)};
  }
  return found;
}

}  // namespace troupe::core
