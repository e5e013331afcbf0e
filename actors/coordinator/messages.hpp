// How to start the coordinator, and the messages that it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "actors/partition/messages.hpp"

namespace troupe::core {

/// The log has become shorter than the partition's position in it.
struct truncation {
  std::int64_t offset;  ///< Where the partition goes on. No progress from here on applies.
  bool repeats;         ///< The brokers could not tell where it was cut, so records from there may have run before.
};
/// A partition that is this member's, and what the group has committed for it.
struct assignment {
  topic_partition source;
  std::size_t route;
  std::optional<std::int64_t> committed;
  std::string metadata;
  std::uint64_t epoch;  ///< Tells this announcement from later ones of the same partition.
  std::optional<log_id> log{};
  std::optional<std::int32_t> leader_epoch{};  ///< Of the commit.
  std::optional<truncation> truncated{};
};
/// From a state loader, as it exits.
struct state_loaded {
  actor_id loader;
  topic_partition source;
  std::optional<progress> committed;
  loaded_state found;
};
/// Naming a partition that is running starts it afresh: its fetch has gone back.
struct partitions_assigned {
  std::vector<assignment> partitions;
};
/// The group waits for `release_partitions`.
struct partitions_revoked {
  std::vector<topic_partition> partitions;
  std::uint64_t revoke_id;
};
/// They are gone already.
struct partitions_lost {
  std::vector<topic_partition> partitions;
};
/// The answer to `drain_order`. Unasked, it means that the partition must rewind.
struct partition_drained {
  partition_address partition;
  carryover carried{};
};
/// The answer to `commit_now`.
struct commit_settled {};
/// To be passed on to that partition, if it is running here.
struct steer_record {
  topic_partition source;
  std::int64_t offset;
  bool discards;  ///< A `discard_order`, or else a `wake_order`.
};

struct coordinator_message : std::variant<partitions_assigned, partitions_revoked, partitions_lost, partition_drained,
                                          commit_settled, state_loaded, steer_record> {
  using variant::variant;
};

/// For `registered::coordinator`.
std::unique_ptr<actor> make_coordinator(plan_ptr plan);

}  // namespace troupe::core
