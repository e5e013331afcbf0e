// The words of `troupe dlq`.
#pragma once

#include "command/common/text.hpp"
#include "core/base/utf8.hpp"

namespace troupe::dlq {

using command::escaped;
using command::json_bytes;
using command::json_line;
using command::time_text;
using core::shortened;

/// Such as `1 letter` or `2 letters`.
inline std::string letters(std::int64_t count) { return command::counted(count, "letter"); }

}  // namespace troupe::dlq
