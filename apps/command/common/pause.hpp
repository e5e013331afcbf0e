// A wait that an interrupt ends.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace troupe::command {

/// Sleeps until `time`. False if `stop` is requested by then.
inline bool pause_until(std::chrono::steady_clock::time_point time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_until(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace troupe::command
