// The shape of the supervision tree. docs/internals/architecture.md draws it.
#pragma once

#include "core/plan/blueprint.hpp"
#include "actors/supervisor/supervisor.hpp"

namespace troupe::core {

/// The root supervisor: Troupe's own actors, which restart together, and the user's tree.
supervisor_plan plan_root(const blueprint_ptr& plan);

}  // namespace troupe::core
