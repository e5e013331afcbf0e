// How to start a partition actor, and the messages that it takes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/attempt/record_result.hpp"
#include "core/mailbox/chunk.hpp"
#include "core/mailbox/past_attempts.hpp"
#include "core/offsets/progress.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

class partition_state;

/// From the poller, within the partition's credit.
struct records_fetched {
  std::shared_ptr<const chunk> records;        ///< Null if only the position moved.
  std::int64_t next;                           ///< No record before this offset is left to come.
  load share;                                  ///< The partition's part of the budget.
  bool at_end = false;                         ///< The log had no more.
  std::optional<std::int32_t> leader_epoch{};  ///< The newest that the fetch has met.
  load limit{};                                ///< What it may hold at present, with what others lend or have borrowed.
};
/// From the poller: the answer to `refetch`. These records are not charged to the partition.
struct records_refetched {
  std::shared_ptr<const chunk> records;  ///< All that the log has in `read`. Null if that is none.
  offset_range read;
  std::int64_t deleted_before = 0;  ///< The log begins here, if that is within `read`.

  [[nodiscard]] std::span<const record_data> all() const {
    return records ? std::span{records->records} : std::span<const record_data>{};
  }
};
/// From the poller: the answer to `retention_wanted`. Each limit is missing if there is none, or it cannot be read.
struct retention_read {
  std::optional<std::chrono::milliseconds> time{};
  std::optional<std::int64_t> bytes{};
};
/// From the poller: others have borrowed, so no more records come until the partition holds less than this.
struct limit_lowered {
  load limit;
};
/// From the poller: the fetch position was out of range, and `auto.offset.reset` has moved it.
struct offset_was_reset {
  std::int64_t skipped;  ///< How many offsets it passed over; 0 if it went back.
};
/// From the dispatcher, which waits for `work_granted`.
struct work_wanted {
  std::size_t most;
  bool probe;  ///< The route is backing off, and wants the one record that is most likely to get through.
  std::int64_t effect_cost = 0;  ///< Of one record, as another partition has found it; 0 if none has said.
  std::int64_t loan = 0;         ///< How much the records' effects may cost beyond the partition's own room.
};
/// The answer to the oldest `dead_letter_wanted`.
struct dead_letter_ruled {
  bool allowed;
};
/// From a sink: these are durable.
struct outputs_written {
  std::vector<receipt> receipts;
};
/// From a sink: this one could not be written, and will be tried again.
struct output_delayed {
  receipt which;
  std::string why;
};
/// From a sink's queue: this item is out of attempts, and its record must be dead-lettered.
struct item_refused {
  receipt which;
  failure why;
  int attempts;
};
/// From the Kafka sink: no broker will take this output, so its record must be dead-lettered.
struct output_refused {
  receipt which;
  failure why;
  packed_output record;
};
/// From the committer, which waits for `progress_report`.
struct progress_wanted {};
/// From the committer: the brokers have the `progress_report` that awaited this.
struct progress_committed {
  std::uint64_t revision;
};
/// An output of a transaction that no broker will take.
struct unwritable_output {
  std::size_t index;    ///< Among those of its `progress_report`.
  std::int64_t offset;  ///< Of the record that made it.
  failure why;
};
/// From the committer, for each `progress_report` with outputs.
struct transaction_ended {
  std::string error{};             ///< Empty if it committed. Otherwise only the group's offsets tell whether it did.
  bool own_fault = false;          ///< One of this partition's outputs was refused.
  std::int64_t changelog_end = 0;  ///< The offset after its last changelog record.
  std::vector<unwritable_output> unwritable{};
};
/// From a thread: a write to the partition's state store has ended.
struct state_written {
  std::optional<failure> error;
};
/// From the isolation arbiter. A partition begins as after `hold_calls`.
enum class isolation_order : std::uint8_t {
  hold_calls,  ///< Start nothing, and answer `calls_ended` once nothing runs.
  resume_calls,
  run_alone,  ///< The answer to `isolation_wanted`. It holds until `isolation_ended`.
};
/// From the isolation arbiter: those of all the route's partitions here. While there are any, answer
/// `record_succeeded`.
struct route_doubts {
  doubts total;
  bool after_success = false;
};
/// Start nothing more, and answer `partition_drained` soon after `deadline` at the latest.
struct drain_order {
  time_point deadline;
};
/// The partition's own handler actor, if it had one, has stopped.
struct handler_retired {};
/// From an operator: send this record to dead letters, if it is stuck or the oldest, and is not handled.
struct discard_order {
  std::int64_t offset;
};
/// From an operator: this record need wait no longer.
struct wake_order {
  std::int64_t offset;
};
/// Between a dispatcher and its partitions, which keep it in their commits: what the route depends on has asked for no
/// call before this. Nothing if an operator has ended that.
struct route_held {
  std::optional<time_point> until;
};
/// From an operator, through the director and the route's dispatcher: the records that are here need no proof that
/// their failures are their own.
struct suspects_blamed {};
/// From a retry partition that shares this partition's state or handler, and waits for `lock_granted`.
struct lock_wanted {
  partition_address partition;
};
/// From the source partition: it runs nothing, and its state is stored, until `lock_returned`.
struct lock_granted {};
struct lock_returned {};
/// The answer to `sources_awaited`: the group has finished all that the sources held at the time `until`.
struct sources_passed {
  timestamp until{};
  std::string obstacle{};  ///< Why it is no later, if that is known.
};
/// From a thread: more of the timer index has been read, or the store has failed.
struct timers_read {};

struct partition_message
    : std::variant<records_fetched, offset_was_reset, work_wanted, handoff_report, dead_letter_ruled, outputs_written,
                   output_delayed, item_refused, progress_wanted, progress_committed, isolation_order, drain_order,
                   route_doubts, handler_retired, transaction_ended, state_written, discard_order, lock_wanted,
                   lock_granted, lock_returned, suspects_blamed, output_refused, limit_lowered, sources_passed,
                   timers_read, records_refetched, retention_read, wake_order, route_held> {
  using variant::variant;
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
  bool repeats_parked = false;  ///< The parked lanes cannot be trusted, so all runs again from the committed offset.
};
/// A partition's state, ready for its records.
struct loaded_state {
  std::shared_ptr<partition_state> values{};
  std::optional<progress> resume{};                      ///< The store's progress, if that decides.
  std::vector<std::pair<output_kind, output>> unsent{};  ///< Outputs that Kafka may lack.
  std::uint32_t state_id = 0;                            ///< As in `progress`.
  bool progress_is_stale = false;  ///< The changelog says that records are counted which are to run.
  census population{};
};
/// All that a partition's actor starts with.
struct partition_start {
  std::optional<progress> committed;
  std::optional<log_id> log{};
  carryover carried{};
  loaded_state loaded{};
  partition_address shares_with{};  ///< For a retry partition: its source, if it uses that one's state or handler.
};

/// The actor of one assignment.
std::unique_ptr<actor> make_partition(const plan_ptr& plan, const topic_partition& source, partition_start given);

}  // namespace troupe::core
