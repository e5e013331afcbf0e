#include "kafka/entity/changelog_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/messages/ports.hpp"

namespace troupe::kafka {
namespace {

constexpr std::int64_t first_stretch = 4'096;
constexpr std::int64_t growth_of_stretches = 8;

core::last_change last_within(log_reader& reader, const topic_partition& changelog, const std::string& key,
                              core::offset_range range) {
  core::last_change last;
  reader.read(changelog, range, [&](stored_record each) {
    if (each.key == key) last = {true, std::move(each.value)};
    return true;
  });
  return last;
}

}  // namespace

core::last_change search_changelog(log_reader& reader, const topic_partition& changelog, const std::string& key,
                                   std::int64_t first) {
  const core::offset_range stable = reader.extent(changelog);
  if (first < stable.begin) {
    throw cluster_error{fmt::format("cannot search {}: it has lost its records before offset {}",
                                    core::to_string(changelog), stable.begin)};
  }
  // A transaction that has committed is open here until its marker arrives.
  const core::offset_range open{std::max(first, stable.end), reader.high_watermark(changelog)};
  core::last_change last;
  std::string doubt;
  try {
    last = last_within(reader, changelog, key, open);
  } catch (const cluster_error&) {
    doubt = fmt::format("a transaction in {} has not ended", core::to_string(changelog));
  }
  for (std::int64_t end = stable.end, length = first_stretch; !last.is_found && end > first;
       end -= length, length *= growth_of_stretches) {
    last = last_within(reader, changelog, key, {std::max(first, end - length), end});
  }
  last.may_be_stale = std::move(doubt);
  return last;
}

}  // namespace troupe::kafka
