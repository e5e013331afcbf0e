// The work of a handler, which is the same for Troupe and for the limit.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <thread>

#include "job.hpp"

namespace race {

/// Computes for `length` of this thread's CPU time. By the wall clock, a thread that had lost its core would get on
/// too.
inline void spin(std::chrono::nanoseconds length) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  };
  for (const auto end = used() + length; used() < end;) {
  }
}

/// How long the record at `offset` blocks, for `sleep` and `jitter`.
inline std::chrono::nanoseconds pause_for(const job& asked, std::int64_t offset) {
  if (asked.work != work::jitter) return asked.length;
  const double share = static_cast<std::uint32_t>(static_cast<std::uint64_t>(offset) * 2654435761U) / 0x1p32;
  return std::chrono::duration_cast<std::chrono::nanoseconds>(asked.length * share);
}

/// Does any work but `async`, `count` and `entity` on the record at `offset`.
inline void work_on(const job& asked, std::int64_t offset) {
  if (asked.work == work::spin) {
    spin(asked.length);
  } else if (asked.work == work::sleep || asked.work == work::jitter) {
    std::this_thread::sleep_for(pause_for(asked, offset));
  }
}

}  // namespace race
