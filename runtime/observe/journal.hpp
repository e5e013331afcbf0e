// A consumer's log.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <troupe/settings.hpp>
#include <vector>

#include "core/tuning.hpp"
#include "observe/log_filter.hpp"
#include "workers/serial_queue.hpp"

namespace troupe::observe {

/// Writes to spdlog from a thread of its own, so a logger that blocks holds back no actor. Any thread may use it.
class journal {
 public:
  journal(std::shared_ptr<spdlog::logger> logger, std::vector<std::string> secrets, core::log_format format);

  /// Never blocks. If the logger is far behind, the line is dropped and counted.
  void write(const core::log_line& line);
  /// Writes on the caller's thread, which is how a handler that logs a lot is slowed down and loses nothing.
  /// A line that has a kind is rate-limited, as by `write`.
  void write_here(const core::log_line& line);
  /// Says what the rate limit has left out. Waits until all lines are written, or until `deadline`.
  void flush(core::time_point deadline);
  /// `text` as it would be logged.
  [[nodiscard]] std::string clean(std::string text) const { return filter_.clean(std::move(text)); }

 private:
  [[nodiscard]] std::string finish(const core::log_line& line, std::string clean_text) const;
  void post(log_level level, std::string finished);
  void post_dropped_count();

  std::shared_ptr<spdlog::logger> logger_;
  core::log_format format_;
  std::mutex mutex_;
  log_filter filter_;
  std::uint64_t dropped_ = 0;
  workers::serial_queue writer_{"troupe-log"};
};

}  // namespace troupe::observe
