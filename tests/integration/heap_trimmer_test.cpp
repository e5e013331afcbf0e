#include "workers/heap_trimmer.hpp"

#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/waiting.hpp"

namespace troupe::workers {

TEST_CASE("memory that was freed below a block in use goes back to the system") {
  constexpr std::size_t block = 16'384;
  constexpr std::size_t count = 4'096;
  std::vector<std::string> blocks(count, std::string(block, 'x'));
  blocks.erase(blocks.begin(), blocks.end() - 1);
  REQUIRE(resident_bytes() > block * count);
  const std::size_t wanted = resident_bytes() - block * count / 2;

  const heap_trimmer trimmer{0};
  CHECK(test::eventually([&] { return resident_bytes() < wanted; }));
}

}  // namespace troupe::workers
