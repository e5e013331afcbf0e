// Records and their headers. The input is a series of fields, each a size and its bytes.
#include <optional>
#include <string_view>
#include <utility>

#include "fuzz/headers_checks.hpp"

namespace troupe::fuzz {
namespace {

// The size 255 stands for null.
std::optional<std::string> take_field(std::string_view& rest) {
  if (rest.empty()) return std::nullopt;
  const auto size = static_cast<unsigned char>(rest.front());
  rest.remove_prefix(1);
  if (size == 255) return std::nullopt;
  std::string field{rest.substr(0, size)};
  rest.remove_prefix(field.size());
  return field;
}

// A record is a key, a value, and headers up to a null name.
std::vector<output> records_in(std::string_view rest) {
  std::vector<output> records;
  while (!rest.empty()) {
    output next{.key = take_field(rest), .value = take_field(rest)};
    while (auto name = take_field(rest)) next.headers.push_back({std::move(*name), take_field(rest)});
    records.push_back(std::move(next));
  }
  return records;
}

}  // namespace
}  // namespace troupe::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  troupe::fuzz::check_packing(troupe::fuzz::records_in({data, size}));
  return 0;
}
