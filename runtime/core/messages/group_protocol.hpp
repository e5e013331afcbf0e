// The messages of the actors that keep this member in its group. Each actor's are grouped under its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/mailbox/past_attempts.hpp"
#include "core/messages/protocol.hpp"

namespace troupe::core {

// committer

/// Commit this partition's progress until it exits.
struct track_partition {
  partition_address partition;
  topic_partition source;
  std::optional<log_id> log{};
};
struct progress_report {
  partition_address partition;
  std::optional<progress> state;
  std::optional<std::uint64_t> awaited{};  ///< Answer `progress_committed` with this, and hurry until then.
  std::vector<pending_output> outputs{};   ///< These must commit in one transaction with `state`.
  bool alone = false;                      ///< It may fail that transaction, so no other partition should be in it.
};
/// A partition has a report that it awaits.
struct commit_wanted {};
/// Leave every partition marked open, as a crash would.
struct end_uncleanly {};
/// Commit what is finished by now, trying until `deadline`; then answer `commit_settled`.
struct commit_now {
  time_point deadline;
};
/// The answer to `commit_order`.
struct commit_answered {
  actor_id commit_id;
  bool proves_membership;  ///< The broker took at least one offset.
  std::string error{};     ///< Empty if it took all.
  bool metadata_too_large = false;
  std::vector<topic_partition> taken{};  ///< Those that it took. One that the poller left out is no error.
  /// How its transaction ended, for each partition that was in one.
  std::map<topic_partition, transaction_ended> transactions{};
};
/// The group gave this member an assignment, even an empty one.
struct membership_proven {
  time_point at;
};

struct committer_message : std::variant<track_partition, progress_report, commit_wanted, end_uncleanly, commit_now,
                                        commit_answered, membership_proven> {
  using variant::variant;
};

// isolation arbiter

struct partition_arrived {
  partition_address partition;
  std::size_t route;
  doubts inherited;
};
/// From the dispatcher: the partition's actor has exited, and its calls have ended or are abandoned.
struct partition_left {
  partition_address partition;
};
struct calls_ended {
  partition_address partition;
};
/// The partition has suspects that must run while nothing else does.
struct isolation_wanted {
  partition_address partition;
};
struct isolation_ended {};
/// A record of the partition is finished, and is no dead letter or retry copy.
struct record_succeeded {
  partition_address partition;
};

struct arbiter_message : std::variant<partition_arrived, partition_left, calls_ended, isolation_wanted, isolation_ended,
                                      record_succeeded> {
  using variant::variant;
};

// coordinator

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
/// What a partition's actor leaves to the next when it rewinds.
struct carryover {
  std::map<std::int64_t, past_attempts> attempts{};  ///< By offset.
  std::optional<evidence> marks{};                   ///< In place of the committed ones.
  int setbacks = 0;                                  ///< Rewinds since it last got past what it had finished at one.
  progress unproven{};                               ///< What it had finished at the last.
  bool suspected = false;                            ///< It may be their cause.
  std::string why{};                                 ///< Why it waits, if it is.
  std::map<std::size_t, failure> unwritable{};       ///< Those of `loaded_state::unsent` that a broker has refused.
};
class partition_state;
/// A partition's state, ready for its records.
struct loaded_state {
  std::shared_ptr<partition_state> values{};
  std::optional<progress> resume{};                      ///< The store's progress, if that decides.
  std::vector<std::pair<output_kind, output>> unsent{};  ///< Outputs that Kafka may lack.
  std::uint32_t state_id = 0;                            ///< As in `progress`.
  bool progress_is_stale = false;  ///< The changelog says that records are counted which are to run.
};
/// All that a partition's actor starts with.
struct partition_start {
  std::optional<progress> committed;
  std::optional<log_id> log{};
  carryover carried{};
  loaded_state loaded{};
  partition_address shares_with{};  ///< For a retry partition: its source, if it uses that one's state or handler.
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
struct discard_record {
  topic_partition source;
  discard_order order;
};

struct coordinator_message : std::variant<partitions_assigned, partitions_revoked, partitions_lost, partition_drained,
                                          commit_settled, state_loaded, discard_record> {
  using variant::variant;
};

// director

/// Drain, commit and end.
struct shut_down {
  std::optional<std::string> failure{};
};
/// A call ignored its stop request. `hold` expires if it ever ends.
struct thread_abandoned {
  std::weak_ptr<const void> hold;
};
/// From the application.
struct steer_route {
  std::size_t route;
  detail::route_command order;
};
/// From a dispatcher that has just started.
struct controls_wanted {
  std::size_t route;
};

struct director_message : std::variant<shut_down, thread_abandoned, steer_route, controls_wanted> {
  using variant::variant;
};

/// The actors of which there is one. They keep these addresses through restarts.
namespace registered {
inline constexpr address<director_message> director{actor_id{10}};
inline constexpr address<committer_message> committer{actor_id{11}};
inline constexpr address<kafka_sink_message> kafka_sink{actor_id{12}};
inline constexpr address<coordinator_message> coordinator{actor_id{13}};
inline constexpr address<arbiter_message> isolation_arbiter{actor_id{14}};
/// The plan numbers each route's and each sink's actors from here.
inline constexpr std::uint64_t first_planned_id = 100;
}  // namespace registered

}  // namespace troupe::core
