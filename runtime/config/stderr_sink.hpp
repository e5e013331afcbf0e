// Where the log goes unless the application has a logger.
#pragma once

#include <spdlog/sinks/sink.h>

#include <memory>

#include "core/plan/tuning.hpp"

namespace troupe::config {

/// Writes to stderr, in colour on a terminal. It waits for a slow reader. Once nothing has been read for a second, it
/// drops lines and counts them, so a full pipe neither stops a handler nor keeps the process from ending.
[[nodiscard]] std::shared_ptr<spdlog::sinks::sink> make_stderr_sink(core::log_format format);

}  // namespace troupe::config
