// How to start the committer, and the messages that it takes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "actors/partition/messages.hpp"

namespace troupe::core {

/// Commit this partition's progress until it exits.
struct track_partition {
  partition_address partition;
  topic_partition source;
  std::optional<log_id> log{};
};
struct progress_report {
  partition_address partition;
  std::optional<progress> state;
  std::optional<std::uint64_t> revision_to_confirm{};  ///< Answer `progress_committed` with this, and hurry until then.
  std::vector<pending_output> outputs{};               ///< These must commit in one transaction with `state`.
  bool needs_own_transaction = false;                  ///< It may fail the one that it is in.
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

/// For `registered::committer`.
std::unique_ptr<actor> make_committer(plan_ptr plan);

}  // namespace troupe::core
