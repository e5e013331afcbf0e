// A consumer's log.
#pragma once

#include <atomic>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <troupe/settings.hpp>
#include <vector>

#include "core/plan/tuning.hpp"
#include "observe/log/log_filter.hpp"
#include "workers/serial_queue.hpp"

namespace troupe::observe {

/// Writes to spdlog from a thread of its own, so a logger that blocks holds back no actor. Any thread may use it.
class log_writer {
 public:
  log_writer(std::shared_ptr<spdlog::logger> logger, std::vector<std::string> secrets, core::log_format format);

  /// Never blocks. If the logger is far behind, the line is dropped and counted.
  void write(const core::log_line& line);
  /// Waits until the line is written, which is how a handler that logs a lot is slowed down and loses nothing. While
  /// the logger is stuck, and for a line that has a kind, it is as `write`.
  void write_and_wait(const core::log_line& line);
  /// Says what the rate limit has left out. Waits until all lines are written, or until `deadline`.
  void flush(core::time_point deadline);
  /// `text` as it would be logged.
  [[nodiscard]] std::string clean(std::string text) const { return filter_.clean(std::move(text)); }

 private:
  [[nodiscard]] std::string finish(const core::log_line& line, std::string clean_text) const;
  // The result is ready once the line is written. It is not valid if the line was dropped.
  std::future<void> enqueue(const core::log_line& line);
  std::future<void> post(log_level level, std::string finished);
  void post_dropped_count();

  std::shared_ptr<spdlog::logger> logger_;
  core::log_format format_;
  std::mutex mutex_;
  log_filter filter_;
  std::uint64_t dropped_ = 0;
  std::shared_ptr<std::atomic<std::uint64_t>> written_ = std::make_shared<std::atomic<std::uint64_t>>(0);
  std::atomic<std::uint64_t> stuck_after_{UINT64_MAX};  // The logger is stuck while it has written just so many.
  workers::serial_queue writer_{"troupe-log"};
};

}  // namespace troupe::observe
