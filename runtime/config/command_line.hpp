// Settings from the command line, with kcat's flags.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <troupe/settings.hpp>
#include <vector>

#include "config/source.hpp"

namespace troupe::config {

/// What the command line asks for.
struct command_line {
  std::vector<std::string> files;  ///< Each `-F`, in order.
  reading flags;                   ///< Each `-b`, `-G`, `--http` and `-X`, in order.
  std::optional<int> exit_status;  ///< 0 after `--help`; 2 if the line cannot be parsed.
  std::string exit_message;        ///< What to print before exiting.
};

/// Parses `arguments`, the first of which is the program, and fills the targets of `own_flags`. Prints nothing.
command_line read_command_line(std::span<const char* const> arguments, const std::vector<flag>& own_flags);

}  // namespace troupe::config
