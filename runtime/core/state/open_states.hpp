// The partitions with timers whose state this process has.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <troupe/record.hpp>

#include "core/state/partition_state.hpp"

namespace troupe::core {

/// Lets a query read a local store, and a test's clock skip to the next timer. Any thread may use it.
class open_states {
 public:
  void add(const topic_partition& source, const std::shared_ptr<partition_state>& state) {
    const std::lock_guard lock{mutex_};
    states_[source] = state;
  }

  /// Null if it is closed, or was never here.
  [[nodiscard]] std::shared_ptr<partition_state> find(const topic_partition& source) const {
    const std::lock_guard lock{mutex_};
    const auto found = states_.find(source);
    std::shared_ptr<partition_state> state = found == states_.end() ? nullptr : found->second.lock();
    return state && state->is_open() ? state : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::map<topic_partition, std::weak_ptr<partition_state>> states_;
};

}  // namespace troupe::core
