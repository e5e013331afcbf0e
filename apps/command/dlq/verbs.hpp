// The three things that `troupe dlq` does. Each returns the exit status, or throws `std::runtime_error`.
#pragma once

#include "command/common/console.hpp"
#include "command/dlq/request.hpp"

namespace troupe::dlq {

/// Prints the counts by error.
int list(const request& asked, console& out);

/// Prints each letter.
int show(const request& asked, console& out);

/// Writes each letter back, and prints what it did.
int replay(const request& asked, console& out);

}  // namespace troupe::dlq
