// What a consumer asks its group for.
#pragma once

#include <set>
#include <string>

#include "core/blueprint.hpp"
#include "kafka/handles.hpp"

namespace troupe::kafka {

/// The routes' topics and patterns, and these retry topics.
list_ptr subscription_of(const core::blueprint& plan, const std::set<std::string>& retry_topics);

}  // namespace troupe::kafka
