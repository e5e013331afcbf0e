// What a static librdkafka calls in place of `malloc`, `calloc` and `free`: see cmake/dependencies.cmake. It makes a
// block for every record on one thread, and frees it on another. It also frees what libcurl has allocated.
#include <cstdlib>
#include <cstring>
#include <troupe/detail/block_cache.hpp>

extern "C" {

void* troupe_malloc(std::size_t size) { return troupe::detail::take_block(size); }

void* troupe_calloc(std::size_t count, std::size_t size) {
  constexpr std::size_t large = 4'096;                               // Fresh pages are zero already.
  if (count != 1 || size >= large) return std::calloc(count, size);  // NOLINT(*-no-malloc, *-owning-memory)
  void* const block = troupe::detail::take_block(size);
  return block != nullptr ? std::memset(block, 0, size) : nullptr;
}

void troupe_free(void* block) {
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see librdkafka's reference counts. It excuses the freeing of a block, but not its next use.
  std::free(block);  // NOLINT(*-no-malloc, *-owning-memory)
#else
  troupe::detail::give_block(block);
#endif
}
}
