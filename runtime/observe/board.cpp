#include "observe/board.hpp"

namespace troupe::observe {

void board::pin(core::partition_published news) {
  const std::lock_guard lock{mutex_};
  if (!news.state) {
    std::erase_if(partitions_, [&](const auto& entry) { return entry.second.first == news.partition; });
    return;
  }
  auto& [publisher, state] = partitions_[news.state->source];
  if (news.partition < publisher) return;  // From the last assignment's actor, which is about to exit.
  publisher = news.partition;
  state = std::move(*news.state);
}

void board::pin(const core::supervisor_published& news) {
  const std::lock_guard lock{mutex_};
  supervisor_snapshot& state = supervisors_[news.name];
  state.name = news.name;
  if (!news.child_failure) return;
  ++state.restarts;
  state.last_error = *news.child_failure;
}

void board::pin(route_snapshot news) {
  const std::lock_guard lock{mutex_};
  route_snapshot& state = routes_[news.name];
  state = std::move(news);
}

snapshot board::read() const {
  const std::lock_guard lock{mutex_};
  snapshot all;
  for (const auto& [source, entry] : partitions_) all.partitions.push_back(entry.second);
  for (const auto& [name, state] : supervisors_) all.supervisors.push_back(state);
  for (const auto& [name, state] : routes_) all.routes.push_back(state);
  return all;
}

}  // namespace troupe::observe
