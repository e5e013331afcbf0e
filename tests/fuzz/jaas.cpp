// The value of sasl.jaas.config.
#include "fuzz/jaas_checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::check_jaas({data, size});
  return 0;
}
