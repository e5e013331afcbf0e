// A record's memory is taken on one thread and given back on another, and `malloc` then locks for every block. Here
// blocks pass between threads in chains. Each is a block of `malloc`'s, so it may be mixed with those.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <troupe/detail/block_cache.hpp>
#include <utility>

// NOLINTBEGIN(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
namespace troupe::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t size_classes = 0;  // The sanitizer must see every block end.
#else
constexpr std::size_t size_classes = 64;
#endif
constexpr std::size_t chain_bytes = 16 << 10;
constexpr std::size_t most_chains = 256;

// The sizes are those of glibc's blocks.
constexpr std::size_t size_of(std::size_t size_class) { return 24 + 16 * size_class; }
constexpr std::size_t largest_class_within(std::size_t size) { return (size - size_of(0)) / 16; }
constexpr std::size_t smallest_class_for(std::size_t size) {
  return size <= size_of(0) ? 0 : largest_class_within(size - 1) + 1;
}

// Blocks of one class, each of which starts with the address of the next.
struct chain {
  void* first = nullptr;
  std::size_t bytes = 0;

  void push(void* block, std::size_t size) {
    *static_cast<void**>(block) = std::exchange(first, block);
    bytes += size;
  }
  void* pop(std::size_t size) {
    void* const block = std::exchange(first, *static_cast<void**>(first));
    __builtin_prefetch(first, 1);
    bytes -= size;
    return block;
  }
  void free_all() {
    while (first != nullptr) std::free(pop(0));
  }
};

// The full chains that no thread has, oldest first.
class depot {
 public:
  void put(std::size_t size_class, chain full) {
    std::unique_lock lock{mutex_};
    chain oldest = count_ == most_chains ? remove(0) : chain{};
    entries_[count_++] = {size_class, full};
    ++counts_[size_class];
    lock.unlock();
    oldest.free_all();
  }

  // Empty if there is none.
  chain take(std::size_t size_class) {
    if (counts_[size_class].load(std::memory_order_relaxed) == 0) return {};
    const std::lock_guard lock{mutex_};
    for (std::size_t index = count_; index-- > 0;) {
      if (entries_[index].size_class == size_class) return remove(index);
    }
    return {};
  }

 private:
  struct entry {
    std::size_t size_class = 0;
    chain blocks;
  };

  chain remove(std::size_t index) {
    const entry gone = entries_[index];
    std::copy(entries_.data() + index + 1, entries_.data() + count_, entries_.data() + index);
    --count_;
    --counts_[gone.size_class];
    return gone.blocks;
  }

  std::mutex mutex_;
  std::array<entry, most_chains> entries_{};
  std::size_t count_ = 0;
  std::array<std::atomic<std::size_t>, size_classes> counts_{};
};

// With one chain for both, a thread that takes and gives in turn could go to the depot each time.
struct thread_cache {
  std::array<chain, size_classes> given{};
  std::array<chain, size_classes> to_take{};
  bool has_ended = false;  // Other destructors may still take and give.
};

// Neither has a destructor, since threads that nobody joins use them while the process exits.
constinit depot shared;
constinit thread_local thread_cache own;

// Whether this thread may keep blocks. If so, they are freed when it ends.
bool may_keep() {
  struct at_thread_exit {
    ~at_thread_exit() {
      own.has_ended = true;
      for (chain& each : own.given) each.free_all();
      for (chain& each : own.to_take) each.free_all();
    }
  };
  if (own.has_ended) return false;
  thread_local const at_thread_exit cleanup;
  return true;
}

void keep(void* block, std::size_t size_class) {
  if (size_class >= size_classes) return std::free(block);
  chain& given = own.given[size_class];
  if (given.first == nullptr && !may_keep()) return std::free(block);
  given.push(block, size_of(size_class));
  if (given.bytes >= chain_bytes) shared.put(size_class, std::exchange(given, {}));
}

}  // namespace

void* take_block(std::size_t size) noexcept {
  const std::size_t size_class = smallest_class_for(size);
  if (size_class >= size_classes) return std::malloc(size);
  chain& next = own.given[size_class].first != nullptr ? own.given[size_class] : own.to_take[size_class];
  if (next.first == nullptr && may_keep()) next = shared.take(size_class);
  return next.first != nullptr ? next.pop(size_of(size_class)) : std::malloc(size_of(size_class));
}

void give_block(void* block, std::size_t size) noexcept { keep(block, smallest_class_for(size)); }

void give_block(void* block) noexcept {
  const std::size_t size = malloc_usable_size(block);
  size < size_of(0) ? std::free(block) : keep(block, largest_class_within(size));
}

}  // namespace troupe::detail
// NOLINTEND(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
