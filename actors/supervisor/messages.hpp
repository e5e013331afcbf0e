// How to start a supervisor, and the messages that it takes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <troupe/supervision.hpp>
#include <variant>
#include <vector>

#include "core/messages/addresses.hpp"

namespace troupe::core {

/// How to start a child, again and again.
struct child_plan {
  std::string name;
  std::function<std::unique_ptr<actor>()> make;
  actor_id fixed_id = actor_id::nobody;  ///< Where others expect it, if they do.
  bool vital = false;                    ///< If it fails, so does its supervisor.
  bool is_awaited = false;               ///< The children after it start only once it is ready.
};
struct add_child {
  actor_id key;
  child_plan plan;
};
struct remove_child {
  actor_id key;
  time_point deadline;
};

struct supervisor_message : std::variant<add_child, remove_child> {
  using variant::variant;
};

/// A supervisor's policy and children.
struct supervisor_plan {
  std::string name;
  supervision policy;
  std::vector<child_plan> children;
  duration time_to_stop;                ///< What children get when the supervisor itself decides to stop them.
  bool starts_in_order = false;         ///< Each child waits until the one before is ready.
  bool stops_in_order = true;           ///< Each child waits until the one after has exited.
  address<dispatcher_message> owner{};  ///< Who adds and removes children, if anyone does.
};

/// It starts its children at once.
std::unique_ptr<actor> make_supervisor(supervisor_plan plan);

}  // namespace troupe::core
