// The evidence that a record's failures are its own fault, and not those of an outage.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace troupe::core {

/// Stands for the class of an exception.
enum class error_class : std::uint32_t { none = 0 };

/// For a `failure::type`.
inline error_class class_of(std::string_view type) {
  return error_class{static_cast<std::uint32_t>(std::hash<std::string_view>{}(type)) | 1U};
}

/// What `blame` knows of a record or a sink's item. It travels with that, and is forgotten with it.
struct proof {
  std::uint64_t first_failure = 0;          ///< The number of its first unproven failure, from 1.
  error_class bad_for = error_class::none;  ///< Was proven of it, or of the record before it in its lane.
  bool is_copy = false;                     ///< `bad_for` is why it went to a retry topic.
  bool blamed = false;                      ///< It needs no proof: it was let go, or an operator has called it bad.

  /// What the next record of its lane starts with, once this one is given up.
  [[nodiscard]] error_class for_next_in_lane() const { return is_copy ? error_class::none : bad_for; }
};

}  // namespace troupe::core
