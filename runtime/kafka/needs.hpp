// The features that an old librdkafka lacks.
#pragma once

#include <string>
#include <vector>

#include "core/blueprint.hpp"

namespace troupe::kafka {

/// What `plan` asks for and this librdkafka cannot do, each with its fix.
std::vector<std::string> unmet_needs(const core::blueprint& plan);

}  // namespace troupe::kafka
