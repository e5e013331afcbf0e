// The names of keys, and of their owners.
#pragma once

#include <string>
#include <troupe/inbox.hpp>
#include <troupe/state.hpp>

namespace troupe::redis {

/// `troupe:inbox:1:GROUP:ROUTE:`, which an id follows. The names are percent-encoded, so they hold no colon or glob.
[[nodiscard]] std::string key_prefix(const inbox_scope& scope);

/// `troupe:state:1:GROUP:TOPIC:PARTITION`, encoded likewise.
[[nodiscard]] std::string key_of(const state_scope& scope);

/// 128 random bits as text, which no other owner has.
[[nodiscard]] std::string new_token();

}  // namespace troupe::redis
