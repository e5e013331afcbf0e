// Java's properties syntax, which covers kcat's.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "config/source.hpp"

namespace troupe::config {

/// A file with more bytes is refused.
inline constexpr std::size_t largest_file = std::size_t{1} << 20U;
/// A file with more properties is refused.
inline constexpr std::size_t most_properties = 1'000;

/// The properties in UTF-8 `text`, with origins such as `name:3`. Spaces around a value are not part of it.
reading parse_properties(std::string_view text, const std::string& name);

/// The properties in `file`, which may be a pipe.
reading read_properties_file(const std::filesystem::path& file);

}  // namespace troupe::config
