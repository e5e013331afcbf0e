// How long a route's calls take.
#pragma once

#include <cstddef>
#include <troupe/snapshot.hpp>
#include <utility>

#include "core/base/histogram.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Times whole hand-offs, since a clock read for each record would cost more than a fast handler does.
class call_meter {
 public:
  /// `started` records of one hand-off took this long together.
  void time_handoff(const route_plan& route, std::size_t started, duration took);
  /// One async attempt, from its hand-off until it ended.
  void time_async_attempt(duration took) { count_into(times_, took); }

  [[nodiscard]] bool empty() const { return times_.count == 0; }
  /// What it has counted since the last call.
  [[nodiscard]] duration_histogram take() { return std::exchange(times_, empty_histogram()); }

 private:
  duration_histogram times_ = empty_histogram();
};

}  // namespace troupe::core
