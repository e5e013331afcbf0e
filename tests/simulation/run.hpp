// One seed, from start to end.
#pragma once

#include <cstdint>
#include <optional>

#include "simulation/report.hpp"

namespace troupe::seeded {

/// Runs a group through a storm of faults, lets it finish, and shuts it down. Adds what it saw to `seen`. With
/// `tracing` it prints every event, which changes nothing else.
std::optional<violation> run_seed(std::uint64_t seed, tally& seen, bool tracing);

}  // namespace troupe::seeded
