// How many records a handler is given at once.
#pragma once

#include <cstddef>

#include "core/base/time.hpp"

namespace troupe::core {

/// Sizes hand-offs to about `target` of work, by how long the last one took.
class handoff_sizer {
 public:
  explicit handoff_sizer(std::size_t largest, duration target = std::chrono::milliseconds{3})
      : largest_{largest}, target_{target} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  void observe(std::size_t records, duration took);

 private:
  std::size_t largest_;
  duration target_;
  std::size_t size_ = 1;
};

}  // namespace troupe::core
