// The answer to a query, as HTTP and the troupe command give it.
#pragma once

#include <string>
#include <string_view>
#include <troupe/detail/entity_spec.hpp>

namespace troupe::observe {

/// One line of ASCII. State that is no JSON is given in base64.
std::string entity_as_json(std::string_view type, std::string_view id, const query_result<std::string>& found);

}  // namespace troupe::observe
