// The part of /status that is about the whole group.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/steering/group_view.hpp"
#include "observe/status/words.hpp"

namespace troupe::observe {

/// Whoever may write the control topic may have written any text in it, so each passes through `clean`.
[[nodiscard]] nlohmann::ordered_json group_as_json(const core::group_view& group, const text_cleaner& clean);

}  // namespace troupe::observe
