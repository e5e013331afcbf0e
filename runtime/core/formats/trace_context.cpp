#include "core/formats/trace_context.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/attempt/outputs.hpp"

namespace troupe::core {
namespace {

constexpr const char* parent_header = "traceparent";
constexpr const char* state_header = "tracestate";

// An `x` is a hex digit in lower case. Later versions may add a dash and more.
constexpr std::string_view parent_shape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
constexpr std::size_t longest_state = 512;
constexpr std::size_t most_state_members = 32;

bool fits_shape(char c, char shape) {
  return shape == 'x' ? (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') : c == shape;
}

bool is_zero(std::string_view id) { return id.find_first_not_of('0') == std::string_view::npos; }

bool is_state_member(std::string_view member) {
  const std::size_t equals = member.find('=');
  return equals != std::string_view::npos && equals > 0 && equals + 1 < member.size() && equals == member.rfind('=') &&
         std::ranges::all_of(member, [](char c) { return c >= ' ' && c <= '~'; });
}

// The members at the end are the oldest, so those are left out.
std::string checked_state(std::string_view tracestate) {
  std::string kept;
  std::size_t count = 0;
  for (const absl::string_view piece :
       absl::StrSplit(absl::string_view{tracestate.data(), tracestate.size()}, ',', absl::SkipWhitespace{})) {
    const std::string member{absl::StripAsciiWhitespace(piece)};
    if (!is_state_member(member)) return {};
    const std::string_view comma = kept.empty() ? "" : ",";
    if (++count > most_state_members || kept.size() + comma.size() + member.size() > longest_state) break;
    kept.append(comma).append(member);
  }
  return kept;
}

}  // namespace

std::optional<trace_ids> ids_in(std::string_view traceparent) {
  const std::string_view known = traceparent.substr(0, parent_shape.size());
  if (!std::ranges::equal(known, parent_shape, fits_shape) || known.starts_with("ff")) return std::nullopt;
  const std::string_view rest = traceparent.substr(known.size());
  if (!rest.empty() && (known.starts_with("00") || !rest.starts_with('-'))) return std::nullopt;
  const trace_ids ids{known.substr(3, 32), known.substr(36, 16)};
  return is_zero(ids.trace) || is_zero(ids.span) ? std::nullopt : std::optional{ids};
}

trace_context checked_trace(std::string_view traceparent, std::string_view tracestate) {
  if (!ids_in(traceparent)) return {};
  return {std::string{"00"}.append(traceparent.substr(2, parent_shape.size() - 2)), checked_state(tracestate)};
}

trace_context trace_of(const record& given) {
  const std::optional<std::string_view> parent = given.header(parent_header);
  return parent ? checked_trace(*parent, given.header(state_header).value_or("")) : trace_context{};
}

void drop_trace(output& made) {
  std::erase_if(made.headers,
                [](const header& each) { return each.name == parent_header || each.name == state_header; });
}

void carry_trace(trace_context trace, output& made, std::size_t largest) {
  const auto has = [&](const char* name) { return std::ranges::count(made.headers, name, &header::name) > 0; };
  if (trace.traceparent.empty() || has(parent_header)) return;
  const std::size_t own_headers = made.headers.size();
  made.headers.push_back({parent_header, std::move(trace.traceparent)});
  if (!trace.tracestate.empty() && !has(state_header)) {
    made.headers.push_back({state_header, std::move(trace.tracestate)});
  }
  if (wire_size(made) > largest) made.headers.resize(own_headers);
}

}  // namespace troupe::core
