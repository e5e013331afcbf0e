// Which of a partition's records hold the others back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

/// Samples the mailbox for records that have failed, are running or wait for their outputs, and tells since when each
/// has been so. It looks only while the oldest record stays the same, so a partition that moves pays nothing.
class stuck_watch {
 public:
  /// A record that may be stuck.
  struct entry {
    slot which;
    std::int64_t offset;
    time_point since;
  };

  /// So many are kept of those that have failed, and so many of those that are running.
  static constexpr std::size_t most_of_a_kind = 3;

  /// `running` is how many records handlers hold.
  void look(const mailbox& records, std::size_t running, time_point now);
  /// As of the last look, oldest first.
  [[nodiscard]] std::span<const entry> found() const { return found_; }

 private:
  std::optional<std::int64_t> oldest_;
  std::vector<entry> found_;
};

}  // namespace troupe::core
