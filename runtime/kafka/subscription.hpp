// What a consumer asks its group for.
#pragma once

#include <chrono>

#include "core/blueprint.hpp"
#include "kafka/handles.hpp"

namespace troupe::kafka {

/// The routes' topics and patterns. Retry topics are no part of it: their partitions follow those of their sources.
list_ptr subscription_of(const core::blueprint& plan);

/// Whether it uses `group.protocol=consumer`, under which the brokers set the session timeout.
bool speaks_kip_848(const properties& settings);

/// How long a member must stay away to get a new assignment. A classic group gives a static one its old partitions
/// back.
std::chrono::milliseconds time_to_be_forgotten(const properties& settings);

}  // namespace troupe::kafka
