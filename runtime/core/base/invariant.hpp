// Checks that stay on in release builds.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace troupe::core {

/// Ends the process unless `holds`. Going on with a broken offset tracker could commit a record that never ran.
inline void invariant(bool holds, std::string_view rule) {
  if (holds) [[likely]] {
    return;
  }
  fmt::print(stderr, "troupe: a rule was broken, which is a bug in Troupe: {}\n", rule);
  std::abort();
}

}  // namespace troupe::core
