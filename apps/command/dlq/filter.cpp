#include "command/dlq/filter.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace troupe::dlq {
namespace {

constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

bool has_part(const std::string& text, const std::string& pattern) {
  std::size_t from = 0;
  for (const auto piece : absl::StrSplit(pattern, '*')) {
    from = text.find(piece.data(), from, piece.size());
    if (from == std::string::npos) return false;
    from += piece.size();
  }
  return true;
}

template <class Entry, class Test>
bool allows(const std::vector<Entry>& entries, Test matches) {
  return entries.empty() || std::ranges::any_of(entries, matches);
}

}  // namespace

bool filter::accepts(const letter& candidate) const {
  const position place = candidate.place;
  const auto holds_it = [&](const stretch& each) {
    return each.partition == place.partition && each.offsets.begin <= place.offset && place.offset < each.offsets.end;
  };
  return allows(stretches, holds_it) && (!since || candidate.time >= *since) && (!until || candidate.time < *until) &&
         (!group || !candidate.group || candidate.group == group) &&
         allows(keys, [&](const std::string& key) { return candidate.key == key; }) &&
         allows(errors, [&](const std::string& part) { return has_part(candidate.why.describe(), part); });
}

core::offset_range filter::narrow(std::int32_t partition, core::offset_range extent) const {
  if (stretches.empty()) return extent;
  core::offset_range hull{no_end, 0};
  for (const stretch& each : stretches) {
    if (each.partition != partition) continue;
    hull = {std::min(hull.begin, each.offsets.begin), std::max(hull.end, each.offsets.end)};
  }
  const std::int64_t begin = std::clamp(hull.begin, extent.begin, std::max(extent.begin, extent.end));
  return {begin, std::max(begin, std::min(hull.end, extent.end))};
}

std::optional<stretch> parse_stretch(const std::string& text) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(text, absl::MaxSplits(':', 1));
  stretch read{.offsets = {0, no_end}};
  if (!absl::SimpleAtoi(halves.first, &read.partition) || read.partition < 0) return std::nullopt;
  if (halves.first == text) return read;

  const std::pair<std::string, std::string> ends = absl::StrSplit(halves.second, absl::MaxSplits('-', 1));
  if (!absl::SimpleAtoi(ends.first, &read.offsets.begin)) return std::nullopt;
  std::int64_t last = ends.first == halves.second ? read.offsets.begin : no_end - 1;
  if (!ends.second.empty() && !absl::SimpleAtoi(ends.second, &last)) return std::nullopt;
  if (last < read.offsets.begin || last == no_end) return std::nullopt;
  read.offsets.end = last + 1;
  return read;
}

}  // namespace troupe::dlq
