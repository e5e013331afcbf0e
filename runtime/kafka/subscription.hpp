// What a consumer asks its group for.
#pragma once

#include <set>
#include <string>

#include "core/blueprint.hpp"
#include "kafka/handles.hpp"

namespace troupe::kafka {

/// The routes' topics and patterns, and these retry topics.
list_ptr subscription_of(const core::blueprint& plan, const std::set<std::string>& retry_topics);

/// Whether it uses `group.protocol=consumer`, under which the brokers set the session timeout.
bool speaks_kip_848(const properties& settings);

/// Whether the group gives this member its old partitions back when it joins again, whatever it subscribes to.
bool is_static_and_classic(const properties& settings);

/// How long such a member must stay away to get a new assignment; 0 for any other.
std::chrono::milliseconds time_to_be_forgotten(const properties& settings);

}  // namespace troupe::kafka
