// Reads an entity's committed state, without entering its mailbox.
#pragma once

#include <string>
#include <string_view>

#include "core/entity/entity_topics.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Lets the plan's `entity_ref`s make queries, once it has its ways to the brokers.
void allow_queries(const plan_ptr& plan);

/// Starts from the local store if this member has the entity, and reads the changelog for whatever is newer. Blocks.
/// Throws `std::runtime_error` if it cannot tell.
query_result<std::string> query(const consumer_plan& plan, const route_plan& route, std::string_view id);

/// What a search for an entity's row has found.
query_result<std::string> result_of(last_change row);

}  // namespace troupe::core
