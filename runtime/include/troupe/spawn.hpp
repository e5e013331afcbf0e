// How a supervisor gets new instances of a handler or sink class.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

namespace troupe {

/// Builds instances of `Actor`. Made by `spawn`.
template <class Actor>
struct spawner {
  std::function<std::unique_ptr<Actor>()> build;  ///< Is called on the new actor's thread, by several at once.
};

/// Keeps a copy of `args`, and builds `Actor(args...)` at every start and restart. Share an object with `std::ref`.
template <class Actor, class... Args>
[[nodiscard]] spawner<Actor> spawn(Args... args) {
  constexpr bool fits = std::constructible_from<Actor, const Args&...>;
  static_assert(fits, "troupe::spawn<Actor>(args...) needs a constructor of Actor that takes copies of these args");
  if constexpr (fits) {
    return {[... args = std::move(args)] { return std::make_unique<Actor>(args...); }};
  } else {
    return {};
  }
}

}  // namespace troupe
