// One history, from its seed to its verdict.
#pragma once

#include <cstdint>
#include <optional>

#include "simulation/report.hpp"

namespace troupe::seeded {

struct run_request {
  std::uint64_t seed = 0;
  bool exact = false;    ///< It must have transactions, state or an inbox, as half of all seeds do anyway.
  bool tracing = false;  ///< Print all that happens.
};

/// Returns the first promise that was broken, and adds to `seen`.
std::optional<violation> run_seed(const run_request& asked, tally& seen);

}  // namespace troupe::seeded
