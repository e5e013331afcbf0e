#include "actors/timer_keeper/source_progress.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace troupe::core {
namespace {

// With more, every other one is dropped, which can only make timers later.
constexpr std::size_t most_samples = 64;
// One broker with old metadata can call a topic unknown.
constexpr std::chrono::seconds time_until_deleted{30};

}  // namespace

void source_progress::add(timestamp began, const source_positions& seen) {
  last_survey_ = began;
  for (auto& [source, own] : logs_) own.missing_since = std::min(own.missing_since, began);
  for (const auto& [source, position] : seen) {
    log& own = logs_[source];
    own.missing_since = timestamp::max();
    own.committed = position.committed;
    if (!own.ahead.empty() && own.ahead.back().end == position.end) own.ahead.pop_back();
    own.ahead.push_back({began, position.end});

    const auto is_passed = [&](const sample& each) { return each.end <= own.committed; };
    if (const auto last = std::find_if(own.ahead.rbegin(), own.ahead.rend(), is_passed); last != own.ahead.rend()) {
      own.passed = last->time;
      own.ahead.erase(own.ahead.begin(), last.base());
    }
    if (own.ahead.size() > most_samples) {
      std::erase_if(own.ahead, [index = 0](const sample& /*each*/) mutable { return index++ % 2 == 1; });
    }
  }
  std::erase_if(logs_, [&](const auto& each) { return each.second.missing_since <= began - time_until_deleted; });
}

sources_passed source_progress::of_all() const {
  const auto slowest = std::ranges::min_element(logs_, {}, [](const auto& each) { return each.second.passed; });
  return slowest == logs_.end() ? sources_passed{last_survey_} : of(slowest->first);
}

sources_passed source_progress::of(const topic_partition& source) const {
  const auto found = logs_.find(source);
  if (found == logs_.end()) return {};
  const log& own = found->second;
  if (own.missing_since != timestamp::max()) return {own.passed, "the brokers no longer know " + to_string(source)};
  if (own.ahead.empty()) return {own.passed};
  return {own.passed, fmt::format("{} must first be handled up to offset {}, and stands at {}", to_string(source),
                                  own.ahead.front().end, own.committed)};
}

}  // namespace troupe::core
