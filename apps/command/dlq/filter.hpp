// Which letters a command is about.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/dlq/letter.hpp"
#include "core/offsets/evidence.hpp"

namespace troupe::dlq {

/// Some offsets of one partition.
struct stretch {
  std::int32_t partition = 0;    ///< Of the dead-letter topic.
  core::offset_range offsets{};  ///< Never empty.
};

/// A letter must pass every part that is set. Of a list, it needs to match only one entry.
struct filter {
  std::vector<std::string> errors{};   ///< Parts of `type: message`, in which `*` stands for anything.
  std::vector<std::string> keys{};     ///< Whole keys.
  std::vector<stretch> stretches{};    ///< Where the letter is.
  std::optional<timestamp> since{};    ///< The earliest time of a letter.
  std::optional<timestamp> until{};    ///< The first time that is too late.
  std::optional<std::string> group{};  ///< Letters that name no group pass too.

  /// Whether `candidate` passes.
  [[nodiscard]] bool accepts(const letter& candidate) const;
  /// The least range that has every offset of `extent` that could pass. It may be empty.
  [[nodiscard]] core::offset_range narrow(std::int32_t partition, core::offset_range extent) const;
};

/// Reads `2`, `2:17`, `2:17-40` or `2:17-`. Both ends count.
std::optional<stretch> parse_stretch(const std::string& text);

}  // namespace troupe::dlq
