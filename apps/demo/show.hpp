// The demo's script: one member, then two, then one again, under load throughout.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "demo/audit.hpp"
#include "demo/input.hpp"
#include "demo/venue.hpp"

namespace demo {

/// What a run needs besides its input.
struct show_options {
  std::filesystem::path orders_program;  ///< The `orders` sample.
  std::filesystem::path directory;       ///< Gets the members' logs and archives.
  double crash_rate = 0;                 ///< The share of calls that crash their handler.
  bool keep_running = false;             ///< Whether the first member outlasts the audit, for its status page.
};

/// How a run ended.
struct show_result {
  totals sum;           ///< What became of the records that were produced.
  std::string trouble;  ///< Why it was cut short: a member failed, or nothing moved. Empty if it was not.
};

/// Runs the script, shows its progress, and calls `report` with the audit. With `keep_running` it then goes on until
/// `interrupted` is set. Throws `std::runtime_error` if the cluster fails or `interrupted` is set before the audit.
void run_show(const venue& place, std::span<const input_line> input, const show_options& options,
              const std::atomic<bool>& interrupted, const std::function<void(const show_result&)>& report);

}  // namespace demo
