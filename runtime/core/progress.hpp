// A partition's progress, and its form in a commit's metadata. docs/guarantees.md describes the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::core {

/// The offsets from `begin` up to, but not including, `end`.
struct offset_range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  friend bool operator==(const offset_range&, const offset_range&) = default;
};

/// What is finished: everything before `next`, and the ranges beyond it.
struct progress {
  std::int64_t next = 0;
  std::vector<offset_range> finished{};  ///< Ascending, none empty, none touching `next` or another.

  friend bool operator==(const progress&, const progress&) = default;
};

/// How many bits of ranges fit into the metadata that a broker takes by default.
inline constexpr std::size_t metadata_bits = 24'000;

/// ASCII of fewer than 4,096 bytes; empty if there is no range. The newest ranges are left out if they do not fit,
/// which can only repeat records.
std::string to_metadata(const progress& state);

/// What a commit says.
struct parsed_progress {
  progress state;
  std::string problem{};  ///< Why the metadata was ignored; else empty.
};

/// Reads the metadata that was committed with `offset`.
parsed_progress from_metadata(std::int64_t offset, std::string_view metadata);

}  // namespace troupe::core
