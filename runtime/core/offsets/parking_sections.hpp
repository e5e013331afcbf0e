// The sections of a commit's metadata about lanes and records that wait.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/offsets/metadata_sections.hpp"

namespace troupe::core {

/// The most bits that a lane takes in the metadata, with the wait of its first record. `base` is the committed offset.
std::size_t bits_for(const parked_lane& lane, std::int64_t base);

/// `parked`, with a space before it. It lacks the ranges.
std::string write_parking(const parking& parked, std::int64_t base);
/// False if the section is not as `write_parking` would have written it.
[[nodiscard]] bool read_parking(const metadata_sections& sections, std::int64_t base, std::optional<parking>& parked);

/// `waits`, likewise; nothing if there are none. They ascend from `base`.
std::string write_waits(std::span<const record_wait> waits, std::int64_t base);
[[nodiscard]] bool read_waits(const metadata_sections& sections, std::int64_t base, std::vector<record_wait>& waits);

/// `hold`, likewise.
std::string write_hold(std::optional<due_time> until);
[[nodiscard]] bool read_hold(const metadata_sections& sections, std::optional<due_time>& until);

}  // namespace troupe::core
