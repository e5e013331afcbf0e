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
  write_through(changes, checkpoint);
  checkpoint_ = checkpoint;
}

void partition_state::write_through(std::span<const state_change> changes, std::string_view checkpoint) {
  open_store()->write(changes, checkpoint);
  if (!has_timers_) return;
  const std::lock_guard lock{mutex_};
  for (const state_change& each : changes) timers_.note(each);
}

std::pair<std::optional<std::string>, std::string> partition_state::get_stored(const std::string& key) {
  const std::lock_guard no_write{writing_};
  if (!checkpoint_) throw std::runtime_error{"an earlier write to the store has failed"};
  return {open_store()->get(key), *checkpoint_};
}

void partition_state::read_timers() {
  const std::lock_guard no_write{writing_};
  has_timers_ = true;
  std::unique_lock lock{mutex_};
  const std::optional<std::string> first = timers_.unread_from();
  if (!first) return;
  lock.unlock();
  try {
    std::vector<std::string> keys = open_store()->keys(*first, index_end, nearest_timers::capacity);
    for (const std::string& each : keys) std::ignore = unpack_index_key(each);  // No actor must meet a damaged one.
    lock.lock();
    timers_.add_read(std::move(keys));
  } catch (...) {
    if (!lock) lock.lock();
    fault_ = current_failure();
    throw;
  }
}

partition_state::timer_outlook partition_state::timers() const {
  const std::lock_guard lock{mutex_};
  return {timers_.first_time(), timers_.needs_reading(), timers_.taken()};
}

std::size_t partition_state::count_timers_before(timestamp end) const {
  const std::lock_guard lock{mutex_};
  return timers_.count_before(end);
}

std::vector<std::string> partition_state::take_timers_before(timestamp end, std::size_t most) {
  const std::lock_guard lock{mutex_};
  return timers_.take_before(end, most, [this](const std::string& key) { return overlay_.contains(key); });
}

bool partition_state::is_open() const {
  const std::lock_guard lock{mutex_};
  return store_ != nullptr;
}

void partition_state::write_for_another(std::span<const state_change> changes,
                                        std::optional<std::string_view> checkpoint) {
  const std::lock_guard one_at_a_time{writing_};
  try {
    if (!checkpoint_) throw std::runtime_error{"an earlier write to the store has failed"};
    write_through(changes, checkpoint.value_or(*checkpoint_));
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
