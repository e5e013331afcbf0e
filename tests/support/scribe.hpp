// Runs tests/programs/scribe.cpp, and reads what it has handled. All members of a test append to one file.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/process.hpp"
#include "support/scene.hpp"

namespace troupe::test {

/// A partition and an offset.
using place = std::pair<int, std::int64_t>;
using strings = std::vector<std::string>;

/// The command for a member of the test's group.
strings scribe_command(const scene& test, strings flags);
/// Starts one. `name` is that of the file for what it prints.
process start_scribe(const scene& test, const std::string& name, strings flags);

/// What the members have handled so far.
struct tally {
  explicit tally(const scene& test);

  std::set<place> handled;
  int repeated = 0;
  int out_of_order = 0;
};

/// Whether `child` comes to print `text`.
[[nodiscard]] bool prints(const process& child, const std::string& text);

}  // namespace troupe::test
