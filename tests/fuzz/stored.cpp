// Outboxes and checkpoints.
#include "fuzz/stored_checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::check_stored({data, size});
  return 0;
}
