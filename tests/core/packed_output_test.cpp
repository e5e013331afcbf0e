// Outputs as runs of bytes.
#include "core/attempt/packed_output.hpp"

#include <vector>

#include "core/attempt/outputs.hpp"
#include "support/catch.hpp"

namespace troupe::core {
namespace {

bool is_same_output(const output& one, const output& other) {
  return one.topic == other.topic && one.key == other.key && one.value == other.value && one.headers == other.headers &&
         one.partition == other.partition && one.timestamp == other.timestamp;
}

}  // namespace

TEST_CASE("packed outputs keep their bytes and nulls, whatever their sizes and neighbours, and outlast their packer") {
  using namespace std::string_literals;
  std::vector<output> given{
      {"t"}, {"t", "", ""}, {"t", std::nullopt, "\0"s, {{"", std::nullopt}, {"a\0"s, ""}}, 0, timestamp{}}};
  for (std::size_t size = 1; size < 100'000; size += 1 + size / 8) {
    given.push_back(
        {std::string(1 + size % 249, 't'), std::string(size % 17, 'k'), std::string(size, static_cast<char>(size))});
    given.push_back({"small", "k", std::nullopt, {{"h", std::to_string(size)}}, 7});
  }
  std::vector<packed_output> packed;
  {
    output_packer packer;
    for (const output& each : given) packed.push_back(packer.pack(each));
  }
  for (std::size_t index = 0; index < given.size(); ++index) {
    CAPTURE(index);
    CHECK(is_same_output(packed[index].unpack(), given[index]));
    CHECK(is_same_output(packed[index].detached().unpack(), given[index]));
    CHECK(packed[index].wire_size() == wire_size(given[index]));
  }
}

}  // namespace troupe::core
