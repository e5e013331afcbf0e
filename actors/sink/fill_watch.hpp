// Whether a sink's batch is worth waiting for, once a partition has run out of credit.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <set>

#include "core/messages/addresses.hpp"

namespace troupe::core {

/// A partition with no credit waits for its items to be written. It is kept waiting only while others fill the batch
/// briskly: by a hundredth within `longest_wait`.
class fill_watch {
 public:
  static constexpr std::chrono::milliseconds longest_wait{60};

  explicit fill_watch(std::size_t batch_size) : step_{std::max<std::size_t>(1, batch_size / 100)} {}

  void note_items(partition_address source, std::size_t count, time_point now) {
    able_.insert(source);
    grown_ += count;
    if (grown_ >= step_) restart(now);
  }
  /// Its items were written, so it can make more.
  void note_credit(partition_address source, time_point now) {
    able_.insert(source);
    restart(now);
  }
  /// It is out of credit.
  void note_halt(partition_address source) {
    able_.erase(source);
    awaited_ = true;
  }
  /// It has exited.
  void forget(partition_address source) { able_.erase(source); }
  /// A write has taken all that was queued. Its partitions are back with `note_credit`.
  void clear() {
    able_.clear();
    awaited_ = false;
  }
  /// No item is queued, so nobody waits for one.
  void note_empty() { awaited_ = false; }

  /// When to write a batch that is not full.
  [[nodiscard]] time_point due() const {
    if (!awaited_) return never;
    return able_.empty() ? time_point{} : last_step_ + longest_wait;
  }

 private:
  void restart(time_point now) {
    grown_ = 0;
    last_step_ = now;
  }

  std::size_t step_;
  std::set<partition_address> able_;
  bool awaited_ = false;
  std::size_t grown_ = 0;
  time_point last_step_{};
};

}  // namespace troupe::core
