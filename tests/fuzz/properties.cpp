// The text of a properties file.
#include "fuzz/properties_checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::check_properties({data, size});
  return 0;
}
