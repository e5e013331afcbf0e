// How many records a handler is given at once.
#pragma once

#include <cstddef>

#include "core/time.hpp"

namespace troupe::core {

/// Sizes hand-offs to about a millisecond of work, by how long the last one took.
class handoff_sizer {
 public:
  explicit handoff_sizer(std::size_t largest) : largest_{largest} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  void observe(std::size_t records, duration took);

 private:
  std::size_t largest_;
  std::size_t size_ = 1;
};

}  // namespace troupe::core
