#include "core/mailbox/lane_table.hpp"

#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace troupe::core {

TEST_CASE("a lane table finds just the lanes that were entered and not erased") {
  const std::uint64_t ids = GENERATE(5U, 40U, 3'000U);
  std::mt19937_64 random{ids};
  lane_table table;
  std::map<std::uint64_t, slot> expected;
  for (std::uint32_t step = 0; step < 20'000; ++step) {
    const std::uint64_t id = random() % 2 == 0 ? random() % ids : (random() % ids) << 40U;
    const lane* found = table.find(id);
    const slot known = expected.contains(id) ? expected.at(id) : slot::none;
    if ((found != nullptr ? found->newest : slot::none) != known) FAIL("lane " << id << " at step " << step);
    if (found != nullptr && random() % 3 > 0) {
      table.erase(table.at(id));
      expected.erase(id);
    } else {
      expected[id] = table.enter(id).newest = slot{step};
    }
  }
  for (const auto& [id, newest] : expected) CHECK(table.at(id).newest == newest);
}

}  // namespace troupe::core
