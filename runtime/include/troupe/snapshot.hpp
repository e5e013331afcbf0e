// What a consumer is doing, as plain data. New fields are only ever added at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/options.hpp>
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
  std::uint64_t retry_copies = 0;             ///< Records sent to a retry topic.
  std::uint64_t duplicates = 0;               ///< Records that the inbox had seen before.
  bool loading = false;                       ///< Its state is being loaded, so it gets no records yet.
};

/// Whether a route's circuit breaker lets calls through.
enum class breaker_state : std::uint8_t {
  closed,     ///< All of them.
  open,       ///< None until the next probe. Records wait, and use no attempts.
  half_open,  ///< Single probes.
};

/// What holds one route back.
struct route_snapshot {
  std::string name{};                                ///< Its path, such as `app/payments/orders`.
  breaker_state breaker = breaker_state::closed;     ///< Its circuit breaker.
  bool paused = false;                               ///< By `pause`.
  bool halted = false;                               ///< At its dead-letter cap.
  std::vector<topic_partition> paused_partitions{};  ///< Assigned or not.
  troupe::rate_limit rate_limit{};                   ///< The one in force.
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
  std::vector<route_snapshot> routes{};            ///< By name.
};

}  // namespace troupe
