#include "support/paths.hpp"

namespace troupe::test {

std::filesystem::path source_dir() { return TROUPE_SOURCE_DIR; }

std::filesystem::path bin_dir() { return TROUPE_BIN_DIR; }

}  // namespace troupe::test
