// Small blocks of memory that one thread takes and another gives back. Not part of the API.
#pragma once

#include <cstddef>
#include <new>

namespace troupe::detail {

/// As `malloc`, but mostly with a block that was given back, which takes no lock. `free` may be called on it.
[[gnu::visibility("default")]] void* take_block(std::size_t size) noexcept;

/// As `free`, for what `take_block` has returned for `size`.
[[gnu::visibility("default")]] void give_block(void* block, std::size_t size) noexcept;

/// As `free`, for any block of `malloc`'s or `take_block`'s, or null.
[[gnu::visibility("default")]] void give_block(void* block) noexcept;

/// An allocator for what is made for each record.
template <class Value>
struct block_allocator {
  using value_type = Value;

  block_allocator() = default;
  template <class Other>
  block_allocator(block_allocator<Other> /*unused*/) noexcept {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] static Value* allocate(std::size_t count) {
    const std::size_t size = count * sizeof(Value);
    void* const block = is_plain() ? take_block(size) : operator new (size, std::align_val_t{alignof(Value)});
    return block != nullptr ? static_cast<Value*>(block) : throw std::bad_alloc{};
  }
  static void deallocate(Value* block, std::size_t count) noexcept {
    is_plain() ? give_block(block, count * sizeof(Value)) : operator delete (block, std::align_val_t{alignof(Value)});
  }
  friend bool operator==(block_allocator /*unused*/, block_allocator /*unused*/) { return true; }

 private:
  static constexpr bool is_plain() { return alignof(Value) <= alignof(std::max_align_t); }
};

}  // namespace troupe::detail
