// The shape of the supervision tree. docs/architecture.md draws it.
#pragma once

#include "core/blueprint.hpp"
#include "core/supervisor.hpp"

namespace troupe::core {

/// The root supervisor: Troupe's own actors, which restart together, and the user's tree.
supervisor_plan plan_root(const blueprint_ptr& plan);

}  // namespace troupe::core
