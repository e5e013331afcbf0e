// How the parsers' checks fail. The fuzzers and the property tests share those checks.
#pragma once

#include <stdexcept>

namespace troupe::fuzz {

/// Throws unless `holds`, which ends a fuzzer and falsifies a property.
inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{promise};
}

}  // namespace troupe::fuzz
