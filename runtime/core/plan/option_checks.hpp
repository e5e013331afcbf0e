// The rules for options given in code. Each mistake names the field, its value and the fix.
#pragma once

#include <string>
#include <string_view>
#include <troupe/detail/specs.hpp>
#include <vector>

#include "core/plan/tuning.hpp"

namespace troupe::core {

std::vector<std::string> mistakes_in(const detail::route_spec& route, const tuning& limits);
std::vector<std::string> mistakes_in(const rate_limit& rate);
std::vector<std::string> mistakes_in(const sink_options& sink);
std::vector<std::string> mistakes_in(const supervision& policy);

/// Beside those that any route can have.
std::vector<std::string> mistakes_in(const detail::entity_spec& entity);
std::vector<std::string> mistakes_in_source(const route_options& options);
std::vector<std::string> mistakes_in(const detail::table_spec& table);

}  // namespace troupe::core
