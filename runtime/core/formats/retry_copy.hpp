// The copy of a record that waits in a retry topic. docs/reference/formats.md lists its headers.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <troupe/record.hpp>

#include "core/attempt/attempt.hpp"

namespace troupe::core {

/// No copy waits longer, so a damaged due time cannot hold its partition for ever.
inline constexpr std::chrono::days longest_retry_wait{30};

/// Where a copy's record was first read, and when it is to run again.
struct retry_info {
  topic_partition source;
  std::int64_t offset = 0;
  timestamp time{};
  detail::timestamp_type stamped_by = detail::timestamp_type::create_time;
  int attempt = 1;  ///< The one that the copy is for.
  timestamp due{};
};

/// Makes a copy of `record`, which has the original's key, value and headers, by adding headers after those.
void add_retry_headers(output& record, const retry_info& info, std::string_view group, const failure& why);

/// Nothing if `copy` lacks the headers, so that someone else wrote it.
std::optional<retry_info> read_retry_info(const detail::record_data& copy);

/// The `failure::type` for which `copy` was made.
std::string_view failure_type_in(const detail::record_data& copy);

/// `copy` as it was first read, with none of the added headers. It points into both arguments.
detail::record_data original_of(const detail::record_data& copy, const retry_info& info);

}  // namespace troupe::core
