// Settings from environment variables.
#pragma once

#include <string>
#include <vector>

#include "config/source.hpp"

namespace troupe::config {

/// The settings among `variables`, each `NAME=value`. An empty one counts as unset. A misspelt `TROUPE_` name is a
/// problem, but one that resembles no setting gets only a note: Kubernetes makes such names for its services.
reading read_environment(std::vector<std::string> variables);

}  // namespace troupe::config
