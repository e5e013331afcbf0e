// Commit metadata: as it comes, and with the checksum and the offset that it needs to be believed.
#include <algorithm>
#include <charconv>

#include "fuzz/metadata_checks.hpp"

namespace troupe::fuzz {
namespace {

// Only offsets from 0 up reach the parser.
std::int64_t offset_named_in(std::string_view text) {
  constexpr std::string_view label = "base=";
  std::int64_t offset = 0;
  if (const auto at = text.find(label); at != std::string_view::npos) {
    std::from_chars(text.data() + at + label.size(), text.data() + text.size(), offset);
  }
  return std::max<std::int64_t>(offset, 0);
}

void try_input(std::string_view text) {
  check_metadata(offset_named_in(text), text);
  check_metadata(offset_named_in(text), with_checksum(text));
}

}  // namespace
}  // namespace troupe::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::try_input({data, size});
  return 0;
}
