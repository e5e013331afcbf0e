// Where the checkout and the built programs are.
#pragma once

#include <filesystem>

namespace troupe::test {

/// The top of the checkout.
std::filesystem::path source_dir();

/// Where the build put its programs.
std::filesystem::path bin_dir();

}  // namespace troupe::test
