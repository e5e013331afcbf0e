#include "core/offsets/evidence.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace troupe::core {
namespace {

// Each window costs a commit and each death a restart. So a few suspects run one by one at once, and many first in
// windows that are neither numerous nor, for the one that holds the killer, long.
std::int64_t step_for(std::int64_t suspects) { return suspects <= 4 ? 1 : std::max<std::int64_t>(suspects / 128, 32); }

bool has_accused(const evidence& found, int verdict_at) {
  return std::ranges::any_of(found.kills, [&](const auto& entry) { return entry.second < verdict_at; });
}

void accuse(std::int64_t offset, evidence& found) {
  if (found.kills.size() >= most_accused) found.proven.erase(found.kills.extract(std::prev(found.kills.end())).key());
  found.kills[offset] = 1;
}

void count_kill(std::int64_t offset, evidence& found, int verdict_at) {
  int& kills = found.kills.at(offset);
  kills = std::min(kills + 1, largest_count);
  if (kills < verdict_at) return;
  if (found.proven.erase(offset) == 0) found.unproven_verdicts = std::min(found.unproven_verdicts + 1, largest_count);
  found.level = suspicion::noted;
  found.horizon = found.step = 0;
}

// `found` is as the owner that died left it.
void count_death(evidence& found, int verdict_at) {
  if (has_accused(found, verdict_at)) found.broken_waits = std::min(found.broken_waits + 1, largest_count);
  if (found.level < suspicion::windowed) {
    found.level = found.level == suspicion::none ? suspicion::noted : suspicion::windowed;
    return;
  }
  if (!found.window) return;  // None of its records was running.

  const auto [first, end] = *found.window;
  const std::int64_t width = end - first;
  const bool was_isolated = std::exchange(found.level, suspicion::isolated) == suspicion::isolated;
  found.horizon = end;
  found.step = was_isolated ? 1 : step_for(width);
  if (was_isolated && width == 1 && !found.kills.contains(first)) return accuse(first, found);
  if (found.rerun_counts && found.kills.contains(first)) count_kill(first, found, verdict_at);
}

}  // namespace

int kills_for_verdict(std::size_t setting) { return setting == 1 ? 2 : static_cast<int>(setting); }

evidence take_over(evidence found, int verdict_at) {
  if (verdict_at == 0) return {};
  if (std::exchange(found.open, true)) count_death(found, verdict_at);
  found.window.reset();
  found.rerun_counts = false;
  // An accused record can be isolated only between two windows.
  if (has_accused(found, verdict_at)) found.level = std::max(found.level, suspicion::windowed);
  if (found.level < suspicion::windowed) {
    found.lived = {};
    found.broken_waits = 0;
  }
  return found;
}

}  // namespace troupe::core
