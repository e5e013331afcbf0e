// What the SQL stores agree on about their tables, which docs/reference/formats.md describes.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace troupe::sql {

/// What `troupe_inbox_version` holds.
inline constexpr int format_version = 1;

/// The most ids that one `prune` deletes, so that it holds its locks briefly.
inline constexpr int prune_step = 1'000;

/// Throws unless tables of the `stored` version can be used.
inline void check_version(int stored) {
  if (stored == format_version) return;
  throw std::runtime_error{fmt::format(
      "the inbox's tables have version {}, and this Troupe knows only version {}; upgrade it, or use another database",
      stored, format_version)};
}

}  // namespace troupe::sql
