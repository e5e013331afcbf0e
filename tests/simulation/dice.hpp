// The only source of chance in a run.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>

namespace troupe::seeded {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// Uses none of the standard distributions, whose results differ between libraries.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_{seed} {}

  std::uint64_t any() { return engine_(); }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// Both ends are possible.
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<std::size_t>(most - least) + 1));
  }
  milliseconds between(milliseconds least, milliseconds most) {
    return milliseconds{between(static_cast<int>(least.count()), static_cast<int>(most.count()))};
  }

  /// One element of a container that is not empty.
  template <class Container>
  auto& pick(Container& from) {
    return from[below(from.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace troupe::seeded
