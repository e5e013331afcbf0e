// What the actors and the poller publish about themselves. Snapshots are made of nothing else.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <troupe/snapshot.hpp>
#include <variant>
#include <vector>

#include "core/mailbox/chunk.hpp"
#include "core/messages/addresses.hpp"

namespace troupe::core {

/// Whoever publishes regularly does so at least this often.
inline constexpr std::chrono::milliseconds publication_interval{1'000};

/// A partition's own view. What depends on its route, its log's end or its past is filled in later.
struct partition_published {
  partition_address partition;
  std::optional<partition_snapshot> state;  ///< Nothing once the actor is gone.
};
/// What a dispatcher has made of its controls since it started.
struct route_usage {
  std::uint64_t revision = 0;    ///< Of the group's controls that it obeys.
  std::uint64_t started = 0;     ///< Records that it has let start.
  std::uint64_t rate_waits = 0;  ///< Times that only the rate limit held a record back.
  time_point at{};
  double own_limit = 0;  ///< The process's, or 0.
};
/// From a dispatcher.
struct route_published {
  route_snapshot state;  ///< Without its partitions' counts, and with only the handler time since the last.
  /// Why a record that is ready does not start.
  wait_cause obstacle = wait_cause::unknown;
  route_usage usage{};
};
/// From a sink's queue, when what waits for proof has changed.
struct sink_published {
  std::string name;
  std::set<std::string> routes;  ///< Those that send to it.
  std::size_t suspects;
  bool out_of_patience;
};
/// From a timer keeper. The counts are its partitions'.
struct entity_published {
  entity_snapshot state;
};
struct supervisor_published {
  std::string name;
  std::optional<std::string> child_failure;  ///< Nothing when it starts.
  std::vector<std::string> children{};       ///< When it starts.
};
/// From the committer, when a commit fails or the lease changes.
struct commits_published {
  bool lease_held;
  bool failed;
};
/// From the director. All actors share one thread, so it shows that none of them is stuck.
struct actors_pulse {
  std::size_t abandoned_threads;
  bool stopping;
};
/// From the poller.
struct poller_pulse {
  bool joined = false;
  std::size_t opening = 0;  ///< Assigned partitions whose offsets or state are being loaded.
  std::uint64_t lost_sessions = 0;
  std::string last_error{};  ///< librdkafka's latest since the last assignment, unless that is long past.
  std::optional<rebalance_snapshot> rebalance{};  ///< One that has just ended, without the time of day.
};
/// The brokers' answer for some partitions; for none if they did not answer.
struct ends_read {
  std::map<topic_partition, std::int64_t> ends;
};

struct status_update
    : std::variant<partition_published, route_published, sink_published, supervisor_published, commits_published,
                   actors_pulse, poller_pulse, ends_read, dead_letter_snapshot, entity_published, table_snapshot> {
  using variant::variant;
};

/// A snapshot has no more of a key.
inline constexpr std::size_t longest_key_shown = 256;

/// As much of a record's key as a snapshot has.
inline std::optional<std::string> key_to_show(const record_data& record) {
  return record.has_key ? std::optional<std::string>{record.key().substr(0, longest_key_shown)} : std::nullopt;
}

}  // namespace troupe::core
