// What a consumer is doing, as plain data. New fields are only ever added at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/record.hpp>
#include <vector>

namespace troupe {

/// One assigned partition. Counts start at its assignment.
struct partition_snapshot {
  topic_partition source{};                   ///< Which partition it is.
  std::optional<std::int64_t> next_offset{};  ///< Everything before this offset is finished.
  std::size_t held_records = 0;               ///< Unfinished records in memory.
  std::size_t held_bytes = 0;                 ///< Their cost in the budget, unacknowledged outputs included.
  std::uint64_t finished = 0;                 ///< Records finished, dead letters included.
  std::uint64_t retries = 0;                  ///< Failed calls whose record was kept for another try.
  std::uint64_t dead_letters = 0;             ///< Records sent to the dead-letter topic.
  std::string waiting_for{};                  ///< Why the oldest record with a problem is unfinished; else empty.
  std::uint64_t offset_resets = 0;            ///< Times that its position was out of range.
  std::uint64_t offsets_skipped = 0;          ///< The offsets that those resets passed over, unread.
  bool quarantined = false;                   ///< It runs slowly, in search of a record that kills the process.
};

/// One supervisor. Counts last through its restarts.
struct supervisor_snapshot {
  std::string name{};          ///< Its path, such as `app/payments/orders`.
  std::uint64_t restarts = 0;  ///< Failures of its children, those charged to a record included.
  std::string last_error{};    ///< The latest of them.
};

/// A consumer's state, at most one commit interval old.
struct snapshot {
  std::vector<partition_snapshot> partitions{};    ///< By topic and number.
  std::vector<supervisor_snapshot> supervisors{};  ///< By name.
};

}  // namespace troupe
