// What a rewind does to one partition, or why it must not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <troupe/record.hpp>

#include "kafka/tools/cluster_client.hpp"

namespace troupe::rewinding {

/// Where to go.
struct destination {
  enum class kind : std::uint8_t { time, offset, earliest, latest };

  kind what = kind::earliest;
  timestamp time{};
  std::int64_t offset = 0;
  bool skips = false;   ///< A partition that has yet to reach `time` goes forward to it.
  bool forced = false;  ///< Whatever the partition's state has counted.
};

/// What the cluster says of a partition.
struct position {
  std::optional<kafka::committed_offset> commit{};
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::optional<std::int64_t> at_time{};  ///< Its first record from the destination's time on.
  std::string changelog{};                ///< Its topic's, if that exists.
  bool group_has_entities = false;
};

/// The decision.
struct partition_move {
  std::optional<std::int64_t> from{};
  std::optional<kafka::committed_offset> commit{};  ///< Nothing if the partition stays as it is.
  std::int64_t again = 0;                           ///< Finished offsets that will run again.
  std::int64_t skipped = 0;                         ///< Unfinished ones that never will.
  std::string note{};
  std::string refusal{};  ///< With the fix. The whole rewind is off unless it is empty.
};

/// Going back runs everything from there on again, so it drops the progress that was saved beyond that. Going forward
/// runs nothing again, so it keeps that progress.
partition_move plan_move(const position& now, const destination& wanted);

}  // namespace troupe::rewinding
