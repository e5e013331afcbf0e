// W3C Trace Context, in a record's headers.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <troupe/observer.hpp>
#include <troupe/record.hpp>

namespace troupe::core {

/// The ids in a `traceparent`, in hex. They point into it.
struct trace_ids {
  std::string_view trace;
  std::string_view span;
};

/// Nothing unless `traceparent` is valid.
std::optional<trace_ids> ids_in(std::string_view traceparent);

/// What may be passed on: nothing if `traceparent` is invalid, and else version 00 of it, with as many members of a
/// valid `tracestate` as fit 512 bytes.
trace_context checked_trace(std::string_view traceparent, std::string_view tracestate);

/// The same, from the last headers of those names.
trace_context trace_of(const record& given);

/// Gives `made` the trace's headers, unless it has a `traceparent` or would then be larger than `largest`.
void carry_trace(trace_context trace, output& made, std::size_t largest);

/// Removes the headers that `carry_trace` would add.
void drop_trace(output& made);

}  // namespace troupe::core
