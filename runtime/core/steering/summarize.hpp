// What a member tells the rest of its group.
#pragma once

#include <string>
#include <troupe/snapshot.hpp>
#include <vector>

#include "core/plan/plan.hpp"
#include "core/steering/control_records.hpp"

namespace troupe::core {

/// The route's names, counts and positions. Its limit and its demand are left to fill in.
route_summary summarize(const route_plan& route, const snapshot& own);

/// The words for what needs a look at this member's own page.
std::vector<std::string> trouble_in(const snapshot& own);

/// The route that `order` is for, or null.
const route_plan* route_named_by(const group_order& order, const consumer_plan& plan);

}  // namespace troupe::core
