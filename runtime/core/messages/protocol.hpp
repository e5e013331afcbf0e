// The messages that carry records and their results. Each actor's are grouped under its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/actor/actor.hpp"
#include "core/attempt/attempt.hpp"
#include "core/attempt/proof.hpp"
#include "core/formats/stored_formats.hpp"
#include "core/mailbox/chunk.hpp"
#include "core/mailbox/slot.hpp"
#include "core/messages/controls.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::core {

class async_attempt;
class handoff;
struct partition_message;
struct handler_message;
struct route_plan;

/// A partition actor. It serves one assignment, so its address is that assignment's epoch.
using partition_address = address<partition_message>;
using handler_address = address<handler_message>;

// partition

/// From the poller, within the partition's credit.
struct records_fetched {
  std::shared_ptr<const chunk> records;        ///< Null if only the position moved.
  std::int64_t next;                           ///< No record before this offset is left to come.
  load share;                                  ///< The partition's part of the budget.
  bool at_end = false;                         ///< The log had no more.
  std::optional<std::int32_t> leader_epoch{};  ///< The newest that the fetch has met.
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
/// One record of a hand-off, and how its attempt ended.
struct record_result {
  slot which;
  int number;                         ///< Which attempt it is, from 1.
  int failures;                       ///< The attempts that it has used since it was fetched.
  bool has_waited;                    ///< It has been `unavailable` since then.
  core::proof proof;                  ///< The dispatcher adds to it.
  std::unique_ptr<attempt> result{};  ///< Null means done, with nothing to write.

  /// The same record with this result.
  [[nodiscard]] record_result with(attempt end) const {
    return {which, number, failures, has_waited, proof, std::make_unique<attempt>(std::move(end))};
  }
};
/// What became of some records of a hand-off, in its order.
struct handoff_report {
  std::vector<record_result> ended{};
  std::vector<slot> unrun{};
};
/// The answer to the oldest `dead_letter_wanted`.
struct dead_letter_ruled {
  bool allowed;
};
/// Ties an output or an item to its record.
struct receipt {
  slot record = slot::none;  ///< None for an output that has been through pending effects.
  std::int64_t offset = 0;
  std::uint64_t lane = 0;
  std::int64_t cost = 0;
  std::uint32_t item_round = 0;  ///< 0 for an output.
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
  std::shared_ptr<const output> record;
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
/// From the isolation arbiter. A partition begins hushed.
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

struct partition_message
    : std::variant<records_fetched, offset_was_reset, work_wanted, handoff_report, dead_letter_ruled, outputs_written,
                   output_delayed, item_refused, progress_wanted, progress_committed, isolation_order, drain_order,
                   route_doubts, handler_retired, transaction_ended, state_written, discard_order, lock_wanted,
                   lock_granted, lock_returned, suspects_blamed, output_refused> {
  using variant::variant;
};

// handler actor: a handler actor or a sink actor

/// Only for a handler actor that has said it is free.
struct call_order {
  std::shared_ptr<call> work;
};
/// Ask the running call, if any, to stop.
struct interrupt_call {};
/// A completion of its instance has failed with an exception that escalates.
struct escalate_order {
  failure why;
};
/// From the handler actor's thread.
struct job_done {
  attempt result;
  duration took;
};

struct handler_message : std::variant<call_order, interrupt_call, escalate_order, job_done> {
  using variant::variant;
};

/// A handler actor can take its first call.
struct handler_ready {
  handler_address handler;
  partition_address serves;  ///< Nobody, unless it belongs to one partition.
};
/// A handler actor's call has ended, or was given up.
struct call_ended {
  handler_address handler;
  attempt result;
  duration took;
  bool takes_more;
};
/// A handler actor is about to destroy its instance.
struct handler_leaving {
  handler_address handler;
};
/// What a handler actor tells the actor that gives it work.
using handler_event = std::variant<handler_ready, call_ended, handler_leaving>;

// dispatcher

struct partition_opened {
  partition_address partition;
  std::shared_ptr<const topic_partition> source;
  partition_address shares_with{};  ///< The partition whose own handler serves it too, if any.
};
/// The partition has records that can run.
struct work_offered {
  partition_address partition;
};
struct work_granted {
  partition_address partition;
  std::shared_ptr<handoff> work;  ///< Null if nothing can run after all.
  bool has_more;
};
/// How a partition's effects, made and expected, stand to its own room for them.
struct overdraft {
  std::int64_t bytes = 0;   ///< Beyond it.
  bool wants_loan = false;  ///< The rest is too little for a whole batch.
  bool needs_loan = false;  ///< Or even for one record.

  friend bool operator==(const overdraft&, const overdraft&) = default;
};
struct overdraft_changed {
  partition_address partition;
  overdraft now;
  std::int64_t effect_cost;
};
/// Ask the partition's running calls to stop.
struct interrupt_partition {
  partition_address partition;
};
/// Ask the call that has this record to stop.
struct interrupt_record {
  partition_address partition;
  slot which;
};
/// Stop the partition's own handler actor, then answer `handler_retired`.
struct retire_handler {
  partition_address partition;
  time_point deadline;
};
/// From the committer: whether this member can prove that it still owns its partitions.
struct lease_changed {
  bool held;
};
/// The route's supervisor has started, with no per-partition child.
struct pool_started {};
/// The answer to `remove_child`.
struct child_removed {
  actor_id key;
};
/// From any thread: an async attempt has ended.
struct attempt_completed {
  std::shared_ptr<async_attempt> which;
  attempt result;
  bool call_threw;
};
/// From any thread: the `completed_queue` has one more run.
struct completions_queued {};
/// Under a dead-letter cap, a partition asks before each.
struct dead_letter_wanted {
  partition_address partition;
};
/// An operator has taken a record that was failing.
struct suspect_discarded {
  partition_address partition;
  slot which;
};

struct dispatcher_message : std::variant<partition_opened, work_offered, work_granted, interrupt_partition,
                                         retire_handler, lease_changed, pool_started, child_removed, handler_event,
                                         attempt_completed, completions_queued, dead_letter_wanted, route_controls,
                                         interrupt_record, suspects_blamed, suspect_discarded, overdraft_changed> {
  using variant::variant;
};

// inbox keeper

/// Kafka has the outputs that the inbox keeps under these ids.
struct outboxes_delivered {
  std::vector<std::string> ids;
};
/// From the keeper's thread.
struct inbox_tidied {
  bool more_to_prune = false;
  std::optional<failure> error{};
  std::vector<std::string> left{};  ///< The outboxes that it could not delete.
};

struct keeper_message : std::variant<outboxes_delivered, inbox_tidied> {
  using variant::variant;
};

// supervisor

/// How to start a child, again and again.
struct child_plan {
  std::string name;
  std::function<std::unique_ptr<actor>()> make;
  actor_id fixed_id = actor_id::nobody;  ///< Where others expect it, if they do.
  bool vital = false;                    ///< If it fails, so does its supervisor.
};
struct add_child {
  actor_id key;
  child_plan plan;
};
struct remove_child {
  actor_id key;
  time_point deadline;
};

struct supervisor_message : std::variant<add_child, remove_child> {
  using variant::variant;
};

// sink queue

/// Items for one sink of the user's, in the order of their lanes.
struct items_sent {
  partition_address source;
  const route_plan* route;  ///< Says how often an item is tried.
  std::vector<std::pair<receipt, std::shared_ptr<const void>>> items;
};
/// Write what is queued without lingering: someone is waiting for it.
struct flush_items {};
/// This partition makes no more items until some are written.
struct out_of_credit {
  partition_address source;
};
/// As `suspects_blamed`, for this route's items.
struct items_blamed {
  const route_plan* route;
};

struct sink_queue_message : std::variant<items_sent, flush_items, out_of_credit, handler_event, items_blamed> {
  using variant::variant;
};

// Kafka sink

/// A record to produce.
struct pending_output {
  receipt origin;
  output record;
  output_kind kind;
};
/// In the order of their lanes.
struct outputs_emitted {
  partition_address source;
  std::shared_ptr<const topic_partition> name;
  std::vector<pending_output> outputs;
};
/// How a record travels to its broker.
enum class packing : std::uint8_t {
  batched,
  doubtful,    ///< Alone, unless the producer finds that its topic takes it.
  alone,       ///< In a batch of its own, so that a refusal is about nothing else.
  compressed,  ///< Alone, and as small as it can be made.
};
/// Why a batch was not written.
enum class write_fault : std::uint8_t {
  cluster,    ///< The brokers were away or busy, or the producer has failed.
  topic,      ///< No record can be written to the topic or the partition, until someone mends that.
  too_large,  ///< Its size.
  invalid,    ///< One of its records.
};
/// From the producer: how one `produce_order` entry ended.
struct delivery_report {
  std::uint64_t delivery_id;
  std::string error{};  ///< Empty once the brokers have the record.
  write_fault fault = write_fault::cluster;
  packing travelled = packing::batched;
};
struct deliveries {
  std::vector<delivery_report> reports;
};
/// The answer to `prepare_topic`.
struct topic_prepared {
  std::string topic;
  std::int32_t partitions = 0;
  std::string error{};  ///< Why it is missing and could not be created.
};

struct kafka_sink_message : std::variant<outputs_emitted, deliveries, topic_prepared> {
  using variant::variant;
};

}  // namespace troupe::core
