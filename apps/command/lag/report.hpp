// What `troupe lag` prints.
#pragma once

#include <string>

#include "command/lag/survey.hpp"

namespace troupe::lag {

/// Lines for a person: the partitions, then the totals.
std::string as_text(const survey& found);

/// One line for a script.
std::string as_json(const survey& found);

}  // namespace troupe::lag
