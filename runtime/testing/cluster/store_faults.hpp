// How a test makes the fake stores fail or take time.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace troupe::testing {

/// A store is out of reach.
struct database_down : std::runtime_error {
  database_down() : std::runtime_error{"the database is down"} {}
};
/// A transaction must be run again.
struct deadlock : std::runtime_error {
  deadlock() : std::runtime_error{"a deadlock"} {}
};

/// Gets the name of each call to a store, before it has any effect; and "committed" or "written" after one has.
using store_hook = std::function<void(const std::string&)>;

}  // namespace troupe::testing
