// A log line as text or as JSON. docs/reference/logs.md lists the fields.
#pragma once

#include <chrono>
#include <string>

#include "core/messages/ports.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::observe {

/// What the logger is given for `line`, whose texts have been cleaned. Text leaves time and level to the logger.
std::string lay_out(const core::log_line& line, core::log_format format, std::chrono::system_clock::time_point time);

}  // namespace troupe::observe
