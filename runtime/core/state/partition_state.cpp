#include "core/state/partition_state.hpp"

#include <stdexcept>
#include <vector>

namespace troupe::core {

// Only the key's own lane writes it, and that lane is busy with this call. So nothing changes between the two looks.
std::optional<std::string> partition_state::get(const std::string& key) {
  if (const std::lock_guard lock{mutex_}; true) {
    if (const auto found = overlay_.find(key); found != overlay_.end()) return found->second.value;
  }
  try {
    return open_store()->get(key);
  } catch (...) {
    const std::lock_guard lock{mutex_};
    throw state_unavailable{fault_.emplace(current_failure()).text};
  }
}

std::optional<failure> partition_state::fault() const {
  const std::lock_guard lock{mutex_};
  return fault_;
}

void partition_state::write(const merged_writes& writes, std::string_view checkpoint) {
  std::vector<state_change> changes;
  changes.reserve(writes.size());
  for (const auto& [key, last] : writes) changes.push_back({key, last.value});
  const std::lock_guard one_at_a_time{writing_};
  checkpoint_.reset();
  open_store()->write(changes, checkpoint);
  checkpoint_ = checkpoint;
}

void partition_state::write_for_another(std::span<const state_change> changes,
                                        std::optional<std::string_view> checkpoint) {
  const std::lock_guard one_at_a_time{writing_};
  try {
    if (!checkpoint_) throw std::runtime_error{"an earlier write to the store has failed"};
    open_store()->write(changes, checkpoint.value_or(*checkpoint_));
  } catch (...) {
    const std::lock_guard lock{mutex_};
    fault_ = current_failure();
    throw;
  }
}

void partition_state::close() {
  std::shared_ptr<state_store> last;  // Destroyed after the lock is released.
  const std::lock_guard lock{mutex_};
  last.swap(store_);
}

void partition_state::overlay(const state_writes& writes) {
  const std::lock_guard lock{mutex_};
  for (const auto& [key, value] : writes) {
    merged_write& entry = overlay_[key];
    entry = {value, entry.count + 1};
  }
}

void partition_state::forget(const merged_writes& stored) {
  const std::lock_guard lock{mutex_};
  for (const auto& [key, last] : stored) {
    if (last.count == 0) continue;  // Troupe's own, which no handler reads.
    const auto found = overlay_.find(key);
    found->second.count -= last.count;
    if (found->second.count == 0) overlay_.erase(found);
  }
}

std::shared_ptr<state_store> partition_state::open_store() const {
  const std::lock_guard lock{mutex_};
  if (!store_) throw std::runtime_error{"this member no longer has the partition"};
  return store_;
}

}  // namespace troupe::core
