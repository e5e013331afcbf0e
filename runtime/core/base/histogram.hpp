// Counting durations.
#pragma once

#include <cstdint>
#include <troupe/snapshot.hpp>

#include "core/base/time.hpp"

namespace troupe::core {

/// One with Troupe's buckets, and nothing in them.
[[nodiscard]] duration_histogram empty_histogram();

/// Adds `count` durations that took `total` together, each as their mean.
void count_into(duration_histogram& into, duration total, std::uint64_t count = 1);

/// Adds all that `more` has counted.
void merge_into(duration_histogram& into, const duration_histogram& more);

}  // namespace troupe::core
