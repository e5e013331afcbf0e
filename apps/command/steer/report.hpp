// A group's orders and members, for a terminal.
#pragma once

#include <string>

#include "command/steer/roll_call.hpp"

namespace troupe::steer {

/// The pauses and limits in force, the members, and a last line that counts those who obey.
std::string as_text(const std::string& group, const core::control_log& log, const roll_call& roll);

/// Why some members may not have answered.
inline constexpr const char* reasons_for_silence =
    "a member that does not answer has died, is no Troupe consumer of this version, has another troupe.group.alias, "
    "or lacks READ or WRITE on the control topic";

}  // namespace troupe::steer
