#include <malloc.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <thread>
#include <troupe/detail/block_cache.hpp>
#include <vector>

// NOLINTBEGIN(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
namespace troupe::detail {

TEST_CASE("a cached block is large enough, whoever has allocated it") {
  for (std::size_t size = 0; size < 1'200; ++size) {
    give_block(std::malloc(size));
    give_block(take_block(size), size);
  }
  give_block(nullptr);
  std::vector<std::size_t> too_small;
  for (std::size_t size = 1; size < 1'200; ++size) {
    void* const block = take_block(size);
    if (malloc_usable_size(block) < size) too_small.push_back(size);
    std::free(block);
  }
  CHECK(too_small.empty());
}

TEST_CASE("blocks that pass between threads are never given out twice") {
  constexpr std::size_t size = 300;
  constexpr std::size_t count = 40'000;  // More than are kept.
  for (int round = 0; round < 3; ++round) {
    std::set<void*> taken;
    std::jthread{[&] {
      for (std::size_t index = 0; index < count; ++index) taken.insert(std::memset(take_block(size), 0xFF, size));
    }}.join();
    REQUIRE(taken.size() == count);
    std::jthread{[&] {
      for (void* each : taken) give_block(each);
    }}.join();
  }
}

TEST_CASE("the block allocator keeps an item's alignment") {
  struct alignas(256) wide {};
  const auto item = std::allocate_shared<wide>(block_allocator<wide>{});
  CHECK(reinterpret_cast<std::uintptr_t>(item.get()) % 256 == 0);
}

}  // namespace troupe::detail
// NOLINTEND(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
