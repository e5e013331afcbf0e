// One history of entities, from its seed to its verdict.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "simulation/run.hpp"

namespace troupe::seeded::entities {

/// How often each situation was reached.
using counts = std::map<std::string_view, std::uint64_t>;

/// Every situation that the histories must reach, at 0.
counts situations();

/// Returns the first promise that was broken, and adds to `seen`.
std::optional<violation> run_seed(const run_request& asked, counts& seen);

}  // namespace troupe::seeded::entities
