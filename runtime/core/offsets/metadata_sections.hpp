// The sections of a commit's metadata that are not about finished records.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/offsets/progress.hpp"

namespace troupe::core {

/// Each section's text, by its tag.
using metadata_sections = std::map<std::string, std::string>;

/// Each section with a space before it; nothing for evidence that says nothing.
std::string write_marks(const evidence& marks);
/// False if a section is not as `write_marks` would have written it.
[[nodiscard]] bool read_marks(const metadata_sections& sections, evidence& marks);

/// As `write_marks`.
std::string write_log_id(const std::optional<log_id>& log);
/// As `read_marks`.
[[nodiscard]] bool read_log_id(const metadata_sections& sections, std::optional<log_id>& log);

/// As `write_marks`.
std::string write_state_id(std::optional<std::uint32_t> id);
/// As `read_marks`.
[[nodiscard]] bool read_state_id(const metadata_sections& sections, std::optional<std::uint32_t>& id);

}  // namespace troupe::core
