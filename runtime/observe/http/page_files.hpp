// The status page's files, which the build compiles in from page/.
#pragma once

#include <span>
#include <string_view>

namespace troupe::observe {

/// One file.
struct page_file {
  std::string_view name;
  std::string_view content;
};

/// All of them.
[[nodiscard]] std::span<const page_file> page_files();

}  // namespace troupe::observe
