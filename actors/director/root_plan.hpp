// The shape of the supervision tree. docs/internals/architecture.md draws it.
#pragma once

#include "actors/supervisor/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// The root supervisor: Troupe's own actors, which restart together, and the user's tree.
supervisor_plan plan_root(const plan_ptr& plan);

}  // namespace troupe::core
