// The messages between actors. Each actor's are grouped under its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/attempt.hpp"
#include "core/chunk.hpp"
#include "core/progress.hpp"
#include "core/role.hpp"
#include "core/slot.hpp"

namespace troupe::core {

class handoff;
struct partition_message;
struct host_message;

/// A partition actor. It serves one assignment, so its address is that assignment's epoch.
using partition_address = address<partition_message>;
using host_address = address<host_message>;

// partition

/// From the poller, within the partition's credit.
struct records_fetched {
  std::shared_ptr<const chunk> records;  ///< Null if only the position moved.
  std::int64_t next;                     ///< No record before this offset is left to come.
  load share;                            ///< The partition's part of the budget.
  bool at_end = false;                   ///< The log had no more.
};
/// From the poller: the fetch position was out of range, and `auto.offset.reset` has moved it.
struct offset_was_reset {
  std::int64_t skipped;  ///< How many offsets it passed over; 0 if it went back.
};
/// From the dispatcher, which waits for `work_granted`.
struct work_wanted {
  std::size_t most;
  bool probe;  ///< The route is backing off, and wants the one record that is most likely to get through.
};
/// What became of some records of a hand-off: `results` from `first` on, and `unrun` more after a gap of `running`.
struct handoff_report {
  std::shared_ptr<const handoff> work;
  std::size_t first;
  std::vector<std::unique_ptr<attempt>> results;  ///< Null means done, with nothing to write.
  std::size_t running;
  std::size_t unrun;
};
/// Ties an output or an item to its record.
struct receipt {
  slot record;
  std::int64_t offset;
  std::uint64_t lane;
  std::int64_t cost;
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
/// From the committer, which waits for `progress_report`.
struct progress_wanted {};
/// From the committer: the brokers have the `progress_report` that awaited this.
struct progress_committed {
  std::uint64_t revision;
};
/// From the warden. A partition begins hushed.
enum class warden_order : std::uint8_t {
  hush,  ///< Start nothing, and answer `fell_quiet` once nothing runs.
  carry_on,
  run_alone,  ///< The answer to `solitude_wanted`. It holds until `solitude_ended`.
};
/// Start nothing more, and answer `partition_drained` soon after `deadline` at the latest.
struct drain_order {
  time_point deadline;
};
/// The partition's own handler actor, if it had one, has stopped.
struct handler_retired {};

struct partition_message
    : std::variant<records_fetched, offset_was_reset, work_wanted, handoff_report, outputs_written, output_delayed,
                   item_refused, progress_wanted, progress_committed, warden_order, drain_order, handler_retired> {
  using variant::variant;
};

// host: a handler actor or a sink actor

/// Only for a host that has said it is free.
struct call_order {
  std::shared_ptr<call> work;
};
/// Ask the running call, if any, to stop.
struct interrupt_call {};
/// From the host's thread.
struct job_done {
  attempt result;
  duration took;
};

struct host_message : std::variant<call_order, interrupt_call, job_done> {
  using variant::variant;
};

/// A host can take its first call.
struct host_ready {
  host_address host;
  partition_address serves;  ///< Nobody, unless it belongs to one partition.
};
/// A host's call has ended, or was given up.
struct call_ended {
  host_address host;
  attempt result;
  duration took;
  bool takes_more;
};
/// What a host tells the actor that gives it work.
using host_news = std::variant<host_ready, call_ended>;

// dispatcher

struct partition_opened {
  partition_address partition;
  std::shared_ptr<const topic_partition> source;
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
/// Ask the partition's running calls to stop.
struct interrupt_partition {
  partition_address partition;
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

struct dispatcher_message : std::variant<partition_opened, work_offered, work_granted, interrupt_partition,
                                         retire_handler, lease_changed, pool_started, child_removed, host_news> {
  using variant::variant;
};

// supervisor

/// How to start a child, again and again.
struct child_plan {
  std::string name;
  std::function<std::unique_ptr<role>()> make;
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
  const route_options* route;  ///< Says how often an item is tried.
  std::vector<std::pair<receipt, std::shared_ptr<const void>>> items;
};
/// Write what is queued without lingering: someone is waiting for it.
struct flush_items {};

struct sink_queue_message : std::variant<items_sent, flush_items, host_news> {
  using variant::variant;
};

// Kafka sink

/// A record to produce.
struct pending_output {
  receipt origin;
  output record;
  bool is_dead_letter;
};
/// In the order of their lanes.
struct outputs_emitted {
  partition_address source;
  std::shared_ptr<const topic_partition> name;
  std::vector<pending_output> outputs;
};
/// From the producer: how one `produce_order` entry ended.
struct delivery_report {
  std::uint64_t ticket;
  std::string error{};  ///< Empty once the brokers have the record.
  bool too_large = false;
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
  actor_id ticket;
  bool proves_membership;  ///< The broker took at least one offset.
  std::string error{};     ///< Empty if it took all.
  bool metadata_too_large = false;
  std::vector<topic_partition> taken{};  ///< Those that it took. One that the poller left out is no error.
};
/// The group gave this member an assignment, even an empty one.
struct membership_proven {
  time_point at;
};

struct committer_message : std::variant<track_partition, progress_report, commit_wanted, end_uncleanly, commit_now,
                                        commit_answered, membership_proven> {
  using variant::variant;
};

// warden

struct partition_arrived {
  partition_address partition;
};
/// From the dispatcher: the partition's actor has exited, and its calls have ended or are abandoned.
struct partition_left {
  partition_address partition;
};
struct fell_quiet {
  partition_address partition;
};
/// The partition has suspects that must run while nothing else does.
struct solitude_wanted {
  partition_address partition;
};
struct solitude_ended {};

struct warden_message : std::variant<partition_arrived, partition_left, fell_quiet, solitude_wanted, solitude_ended> {
  using variant::variant;
};

// coordinator

/// A partition that is this member's, and what the group has committed for it.
struct assignment {
  topic_partition source;
  std::size_t route;
  std::optional<std::int64_t> committed;
  std::string metadata;
  std::uint64_t ticket;  ///< Tells this announcement from later ones of the same partition.
  std::optional<log_id> log{};
};
/// Naming a partition that is running starts it afresh: its fetch has gone back.
struct partitions_assigned {
  std::vector<assignment> partitions;
};
/// The group waits for `release_partitions`.
struct partitions_revoked {
  std::vector<topic_partition> partitions;
  std::uint64_t ticket;
};
/// They are gone already.
struct partitions_lost {
  std::vector<topic_partition> partitions;
};
struct partition_drained {
  partition_address partition;
};
/// The answer to `commit_now`.
struct commit_settled {};

struct coordinator_message
    : std::variant<partitions_assigned, partitions_revoked, partitions_lost, partition_drained, commit_settled> {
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

struct director_message : std::variant<shut_down, thread_abandoned> {
  using variant::variant;
};

/// The actors of which there is one. They keep these addresses through restarts.
namespace cast {
inline constexpr address<director_message> director{actor_id{10}};
inline constexpr address<committer_message> committer{actor_id{11}};
inline constexpr address<kafka_sink_message> kafka_sink{actor_id{12}};
inline constexpr address<coordinator_message> coordinator{actor_id{13}};
inline constexpr address<warden_message> warden{actor_id{14}};
/// The blueprint numbers each route's and each sink's actors from here.
inline constexpr std::uint64_t first_planned_id = 100;
}  // namespace cast

}  // namespace troupe::core
