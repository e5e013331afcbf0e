// How a benchmark sums its rounds up.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace troupe::test {

/// Prints the middle one of at least one ratio, or the upper of the two.
inline void print_median(std::vector<double> ratios) {
  std::ranges::sort(ratios);
  fmt::print("  median: {:.2f}x\n", ratios[ratios.size() / 2]);
}

}  // namespace troupe::test
