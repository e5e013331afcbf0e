// What must hold for any commit metadata. Anyone who may commit for the group can write it.
#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "core/offsets/progress.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// `body` with the right checksum, so that the parser reads on.
inline std::string with_checksum(std::string_view body) {
  return fmt::format("{} crc={:08x}", body, crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Metadata as it was written, less its checksum.
inline std::string without_checksum(const std::string& metadata) {
  std::string body = metadata.substr(0, metadata.rfind(' '));
  require(with_checksum(body) == metadata, "the checks compute the checksum as the library does");
  return body;
}

/// Reads `metadata`, which is short enough to be written again in full. Returns whether it was accepted.
inline bool check_metadata(std::int64_t offset, std::string_view metadata) {
  const core::parsed_progress read = core::from_metadata(offset, metadata);
  if (!read.problem.empty()) {
    require(read.state == core::progress{offset}, "ignored metadata leaves only the offset");
    return false;
  }
  const core::parsed_progress again = core::from_metadata(offset, core::to_metadata(read.state));
  require(again.problem.empty() && again.state == read.state, "what was read survives being written and read again");
  return true;
}

}  // namespace troupe::fuzz
