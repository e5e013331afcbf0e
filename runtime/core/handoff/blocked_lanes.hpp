// The lanes in which a record has not succeeded, so that the rest of a hand-off must leave them alone.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>

#include "core/attempt/attempt.hpp"
#include "core/mailbox/chunk.hpp"

namespace troupe::core {

/// Keeps a lane's order within one hand-off: no record may count while an earlier one of its lane must run again.
class blocked_lanes {
 public:
  /// Takes results in the order of the hand-off. Null is a success.
  void note(const record_data& record, const attempt* result) {
    if (result != nullptr && result->what != verdict::done) lanes_.insert(record.lane);
  }
  [[nodiscard]] bool blocks(const record_data& record) const { return !lanes_.empty() && lanes_.contains(record.lane); }

 private:
  absl::flat_hash_set<std::uint64_t> lanes_;
};

}  // namespace troupe::core
