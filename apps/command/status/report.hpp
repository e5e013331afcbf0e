// What `troupe status` prints.
#pragma once

#include <string>

#include "command/status/field.hpp"

namespace troupe::status {

/// Lines for a person, from the document at `/status`. The stuck records come last, so that they stay on the screen.
std::string as_text(field document);

}  // namespace troupe::status
