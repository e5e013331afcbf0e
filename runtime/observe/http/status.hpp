// The document at /status.
#pragma once

#include <span>
#include <string>
#include <troupe/snapshot.hpp>

#include "observe/status/status_store.hpp"
#include "observe/status/words.hpp"

namespace troupe::observe {

/// As docs/operations/monitoring.md describes it. `controls` says whether those are on. `all` is clean already.
[[nodiscard]] std::string status_as_json(const snapshot& all, std::span<const history_point> history, timestamp now,
                                         bool controls, const core::group_view& group, const text_cleaner& clean);

}  // namespace troupe::observe
