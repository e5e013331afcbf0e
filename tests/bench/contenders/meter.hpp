// Counts and times the records of a round, without getting in their way.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <mutex>

#include "job.hpp"

namespace race {

using clock = std::chrono::steady_clock;

/// Any thread may count. Each has a cache line to itself, unless there are hundreds.
class meter {
 public:
  /// Starts the clocks, the first time that it is called.
  void begin() {
    if (!begun_.load(std::memory_order_acquire)) restart_unless_begun();
  }
  /// Starts them again. Only once no thread calls `begin` for the first time.
  void restart();
  /// Counts the record at `offset` as handled.
  void count(std::int64_t offset) {
    static std::atomic<std::size_t> threads = 0;
    thread_local const std::size_t mine = threads++ % slot_count;
    slots_[mine].offset_sum.fetch_add(offset, std::memory_order_relaxed);
    slots_[mine].records.fetch_add(1, std::memory_order_release);
  }

  [[nodiscard]] std::int64_t records() const;
  /// Returns once so many are counted. Throws if the count stands still for a minute, as after a lost record.
  void await(std::int64_t wanted) const;
  /// Stops the clocks.
  void end();
  /// The time between `begin` and `end`, and all that was counted, even later: that shows a repeated record.
  [[nodiscard]] result total() const;

 private:
  static constexpr std::size_t slot_count = 512;
  struct alignas(64) slot {
    std::atomic<std::int64_t> records = 0;
    std::atomic<std::int64_t> offset_sum = 0;
  };

  void restart_unless_begun();

  std::array<slot, slot_count> slots_{};
  std::atomic<bool> begun_ = false;
  std::once_flag once_;
  clock::time_point began_;
  std::clock_t cpu_began_ = 0;
  std::chrono::nanoseconds actors_began_{};
  result timed_;
};

}  // namespace race
