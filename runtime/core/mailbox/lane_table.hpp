// The lanes of a partition that have unfinished records.
#pragma once

#include <absl/hash/hash.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/mailbox/slot.hpp"

namespace troupe::core {

/// The unfinished records of one lane that dispatch has reached.
struct lane {
  std::uint64_t id = 0;
  slot oldest = slot::none;
  slot first_unhandled = slot::none;
  slot newest = slot::none;          ///< None only in a lane that `enter` has just made.
  std::uint64_t taken_whole_in = 0;  ///< The last `take` that got all of its unhandled records.
};

/// A hash table with linear probing. With many keys, most records make a lane and erase it again, and waiting for the
/// cache is then their largest cost. Here a lane's place is known ahead, and an erased one leaves no trace.
/// A reference lasts until the next `enter` or `erase`.
class lane_table {
 public:
  /// Null if there is none.
  [[nodiscard]] const lane* find(std::uint64_t id) const {
    const lane& found = places_[place_of(id)];
    return is_free(found) ? nullptr : &found;
  }
  /// It must be there.
  [[nodiscard]] lane& at(std::uint64_t id) { return places_[place_of(id)]; }
  [[nodiscard]] const lane& at(std::uint64_t id) const { return places_[place_of(id)]; }

  /// Finds the lane or makes it. The caller must give a new one its `newest`.
  [[nodiscard]] lane& enter(std::uint64_t id) {
    if (2 * count_ >= places_.size()) grow();
    lane& found = at(id);
    if (is_free(found)) {
      found = {id};
      ++count_;
    }
    return found;
  }

  /// Moves the lanes that had to pass this one back.
  void erase(lane& gone) {
    auto hole = static_cast<std::size_t>(&gone - places_.data());
    for (std::size_t next = wrap(hole + 1); !is_free(places_[next]); next = wrap(next + 1)) {
      if (wrap(next - home_of(places_[next].id)) < wrap(next - hole)) continue;
      places_[std::exchange(hole, next)] = places_[next];
    }
    places_[hole].newest = slot::none;
    --count_;
  }

  /// Starts to load the lane into the cache.
  void prefetch(std::uint64_t id) const {
    const std::size_t home = home_of(id);
    __builtin_prefetch(&places_[home]);
    __builtin_prefetch(&places_[wrap(home + 2)]);
    asm volatile("");  // GCC drops every call of a function that only prefetches.
  }

 private:
  static bool is_free(const lane& place) { return place.newest == slot::none; }
  [[nodiscard]] std::size_t wrap(std::size_t index) const { return index & (places_.size() - 1); }
  // Ids may be offsets, or come from keys that were chosen to crowd together. The mix differs in each process.
  [[nodiscard]] std::size_t home_of(std::uint64_t id) const {
    return (id ^ seed_) * 0x9E3779B97F4A7C15 >> static_cast<unsigned>(std::countl_zero(places_.size()) + 1);
  }
  [[nodiscard]] std::size_t place_of(std::uint64_t id) const {
    std::size_t index = home_of(id);
    while (!is_free(places_[index]) && places_[index].id != id) index = wrap(index + 1);
    return index;
  }

  void grow() {
    for (const lane& each : std::exchange(places_, std::vector<lane>(2 * places_.size()))) {
      if (!is_free(each)) at(each.id) = each;
    }
  }

  std::vector<lane> places_ = std::vector<lane>(8);  // A power of two.
  std::size_t count_ = 0;
  std::uint64_t seed_ = absl::Hash<int>{}(1);
};

}  // namespace troupe::core
