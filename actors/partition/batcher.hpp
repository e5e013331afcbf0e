// When a partition's records make a batch, and which of them.
#pragma once

#include <troupe/options.hpp>
#include <vector>

#include "core/attempt/record_result.hpp"
#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

/// Holds back a batch route's records until there are enough of them, or they have lingered.
class batcher {
 public:
  explicit batcher(const batch_policy& policy) : policy_{policy} {}

  /// Call it after every change of `records`. `no_more` says that waiting would bring no further record.
  void observe(const mailbox& records, bool no_more, time_point now);
  [[nodiscard]] bool due() const { return due_; }
  [[nodiscard]] time_point next_wake() const { return due_ ? never : linger_ends_; }

  /// Puts back the end of `taken`, as far as it exceeds the byte limit or a failed batch's halves.
  void trim(std::vector<slot>& taken, mailbox& records) const;
  /// Applies what follows from a batch's results together: the records behind one that failed in its lane count as not
  /// run, and those of a batch that failed as a whole go into batches of half the size.
  static void review(std::vector<record_result>& ended, mailbox& records);

 private:
  batch_policy policy_;
  time_point linger_ends_ = never;
  bool due_ = false;
};

}  // namespace troupe::core
