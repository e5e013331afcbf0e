// What all parts of one run share: chance, the scenario, the clock and the verdict.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/base/time.hpp"
#include "simulation/run.hpp"
#include "simulation/scenario.hpp"
#include "testing/virtual_scheduler.hpp"

namespace troupe::seeded {

using core::time_point;

class world {
 public:
  world(const run_request& asked, tally& seen)
      : random{asked.seed}, plan{random, asked.exact}, seen_{seen}, tracing_{asked.tracing} {}

  [[nodiscard]] time_point now() const { return now_; }
  [[nodiscard]] timestamp time_of_day() const {
    return std::chrono::floor<milliseconds>(testing::virtual_scheduler::wall_time_at(now_));
  }
  /// For what happens outside every process.
  void after(core::duration wait, std::function<void()> action) { agenda_.emplace(now_ + wait, std::move(action)); }
  [[nodiscard]] time_point next_event() const { return agenda_.empty() ? core::never : agenda_.begin()->first; }
  void move_clock(time_point time) { now_ = time; }
  void run_due_events();

  /// Whether a fault of this kind happens now, as it does once in `odds` chances while the storm lasts.
  bool strikes(fault kind, std::size_t odds) { return stormy && plan.faults.contains(kind) && random.one_in(odds); }

  void saw(sight what) { ++seen_.at(static_cast<std::size_t>(what)); }

  /// Keeps the first violation. It cannot throw, since Troupe would take that for the handler's failure.
  template <class... Args>
  void fail(std::string_view promise, fmt::format_string<Args...> text, Args&&... args) {
    if (broken) return;
    broken = {promise, fmt::vformat(text, fmt::make_format_args(args...))};
    trace("BROKEN: {}", broken->what);
  }

  template <class... Args>
  void trace(fmt::format_string<Args...> text, Args&&... args) const {
    if (tracing_) print(fmt::vformat(text, fmt::make_format_args(args...)));
  }

  dice random;
  const scenario plan;
  bool stormy = true;
  bool obstacles_stand = true;  ///< The scenario's stuck key and stuck topic are still stuck.
  std::optional<violation> broken;

 private:
  static constexpr time_point beginning{1h};

  void print(const std::string& line) const;

  tally& seen_;
  bool tracing_;
  time_point now_ = beginning;
  std::multimap<time_point, std::function<void()>> agenda_;
};

}  // namespace troupe::seeded
