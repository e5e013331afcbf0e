// The messages that `ports::poller` takes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/mailbox/load.hpp"
#include "core/messages/addresses.hpp"
#include "core/messages/pending_output.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::core {

/// A coordinator has started: join the group, or announce anew whatever is assigned.
struct join_group {};
/// Send an announced partition's records to this actor.
struct fetch_for {
  topic_partition source;
  std::uint64_t epoch;
  partition_address partition;
  bool head_only = false;          ///< It is a retry partition, whose records mostly wait.
  std::optional<progress> from{};  ///< What the actor takes as finished. Nothing if the group has no offset.
};
/// Read the committed offset again once no transaction can change it, and announce the partition anew.
struct rewind_partition {
  topic_partition source;
  partition_address partition;
};
/// Read about one chunk of an open partition again, apart from its fetch, and answer `records_refetched`. The log has
/// had an offset at or after `from`. A partition asks for one at a time.
struct refetch {
  topic_partition source;
  partition_address partition;
  std::int64_t from;
};
/// Answer `retention_read`, if the brokers tell.
struct retention_wanted {
  topic_partition source;
  partition_address partition;
};
/// A partition holds this much more, or less.
struct load_changed {
  partition_address partition;
  load change;
};
/// Where the partitions of the routes' own topics start and end. It comes once, if the settings `has_bounds`.
struct fetch_bounds {
  std::map<topic_partition, std::int64_t> firsts{};  ///< For those with no commit, in place of `auto.offset.reset`.
  std::map<topic_partition, std::int64_t> ends{};    ///< Under `until_end`. One that is not here gets no record.
};
/// The answer to `partitions_revoked`.
struct release_partitions {
  std::uint64_t revoke_id;
};
/// One partition's part of a commit. It is left out if `partition` is no longer the owner.
struct commit_entry {
  topic_partition source;
  partition_address partition;
  std::int64_t next;
  std::string metadata;
  std::vector<pending_output> outputs{};  ///< Only with transactions.
  bool alone = false;                     ///< Its outputs are suspected of failing an earlier transaction.
  std::optional<std::int32_t> leader_epoch{};

  /// Whether it gets a transaction of its own.
  [[nodiscard]] bool may_fail_others() const { return alone && !outputs.empty(); }
};
/// Is always answered with `commit_answered`.
struct commit_order {
  actor_id commit_id;
  std::vector<commit_entry> entries;
};
/// Nothing more will be committed.
struct leave_group {};

struct poller_message : std::variant<join_group, fetch_for, rewind_partition, load_changed, release_partitions,
                                     commit_order, leave_group, refetch, retention_wanted, fetch_bounds> {
  using variant::variant;
};

}  // namespace troupe::core
