// How a snapshot is put to people and to other programs.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <troupe/snapshot.hpp>

namespace troupe::observe {

/// The enumerator's name.
[[nodiscard]] std::string_view name_of(breaker_state state);
[[nodiscard]] std::string_view name_of(wait_cause cause);
/// A sentence about a partition's oldest record, or about a partition that has none.
[[nodiscard]] std::string_view explanation_of(wait_cause cause);
/// One of idle, running, blocked, paused, loading and draining.
[[nodiscard]] std::string_view state_of(const partition_snapshot& partition);
/// Whether so many of its latest records went to dead letters that someone should look: three, and a tenth of them.
[[nodiscard]] bool is_dead_lettering(const route_snapshot& route);

/// Makes text fit to be shown: valid UTF-8, with no secret and no control character.
using text_cleaner = std::function<std::string(std::string)>;
/// `all`, with every text that a user or a record may have written passed through `clean`.
[[nodiscard]] snapshot cleaned(snapshot all, const text_cleaner& clean);

}  // namespace troupe::observe
