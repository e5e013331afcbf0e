// Orders and summaries.
#include "fuzz/control_checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::check_control({data, size});
  return 0;
}
