// How long a route's calls take.
#pragma once

#include <cstddef>
#include <troupe/snapshot.hpp>
#include <utility>

#include "core/histogram.hpp"

namespace troupe::core {

/// Times whole hand-offs, since a clock read for each record would cost more than a fast handler does.
class call_meter {
 public:
  /// `started` records ran one after another, and took this long together. A hand-off is closed soon after its time is
  /// up, so only the last of them can have been slow.
  void time_records(std::size_t started, duration took);
  /// One batch, or one async attempt.
  void time_call(duration took) { count_into(times_, took); }

  [[nodiscard]] bool empty() const { return times_.count == 0; }
  /// What it has counted since the last call.
  [[nodiscard]] duration_histogram take() { return std::exchange(times_, empty_histogram()); }

 private:
  duration_histogram times_ = empty_histogram();
};

}  // namespace troupe::core
