// What a consumer is doing, as plain data. New fields are only ever added at the end.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/options.hpp>
#include <troupe/record.hpp>
#include <vector>

namespace troupe {

/// What a partition waits for: if it holds records, what its oldest does.
enum class wait_cause : std::uint8_t {
  none,           ///< It has nothing to do.
  loading,        ///< Its state is being loaded.
  fetch,          ///< The log has records that have not arrived.
  not_due,        ///< It belongs to a retry topic, and its next record's time has not come.
  handler,        ///< No handler is free.
  running,        ///< The record's call has not ended.
  retry,          ///< An attempt failed, and the next is not due.
  unavailable,    ///< The handler answered `unavailable`, and the next try is not due.
  held,           ///< The record is out of attempts, and holds its lane.
  outputs,        ///< Outputs, items, state or a dead letter are not written yet.
  batch,          ///< Its batch is filling.
  paused,         ///< The partition or its route is paused.
  halted,         ///< The route is at its dead-letter cap.
  breaker,        ///< The route's circuit breaker is not closed.
  rate_limit,     ///< The route is at its rate limit.
  group,          ///< The group has not answered a commit.
  quarantine,     ///< A record that kills the process is being looked for.
  draining,       ///< The partition is being given up.
  unknown,        ///< Nothing explains it. If that lasts, the consumer is not live.
  replay,         ///< It takes turns with its replays, which share its state or its handler.
  unproven,       ///< The record has failed, and waits for another call to succeed and so prove it at fault.
  lane_limit,     ///< The record's lane is at its rate limit.
  parked,         ///< All that is left belongs to parked lanes.
  catch_up,       ///< A parked lane's records are being fetched again.
  lanes_changed,  ///< The log does not have the parked records that the commit describes, as after a new `lane_key`.
};

/// A record that is not finished. It has no value, so that it is safe to show.
struct unfinished_record {
  std::int64_t offset = 0;                 ///< Its place in the partition.
  std::optional<std::string> key{};        ///< The first 256 bytes of its key, or null.
  int failures = 0;                        ///< The attempts that it has used here.
  bool can_dead_letter = false;            ///< Whether `send_to_dead_letters` would take it.
  bool key_is_cut = false;                 ///< The key is longer than it is here.
  wait_cause waits_on = wait_cause::none;  ///< What it waits for.
  std::chrono::milliseconds stuck_for{};   ///< How long it has been failing, or its call has lasted. Only in `stuck`.
  bool has_failed = false;                 ///< A call of it has not succeeded, whether or not that used an attempt.
  std::string problem{};                   ///< Its last error, if that is known. Only in `stuck`.
};

/// A lane whose records wait in the log, so that the others can go on.
struct parked_lane_snapshot {
  unfinished_record head{};         ///< Its first record. While that is being fetched, only the offset is known.
  std::int64_t records = 0;         ///< That one and those behind it.
  std::optional<timestamp> due{};   ///< When the head is tried next, if it waits for a time.
  std::chrono::milliseconds age{};  ///< Of the head, by its timestamp.
  /// How much of the topic's retention, by time or by size, the head has used. At 1, Kafka may delete it. Nothing if
  /// the retention has no limit or cannot be read.
  std::optional<double> retention_used{};
  std::optional<std::chrono::milliseconds> retention_left{};  ///< Likewise, by time alone.
};

/// The timers that have fallen due and have yet to enter their mailbox. Expiry counts as a timer here.
struct overdue_timers {
  std::size_t count = 0;                ///< Up to 1,024 of each partition.
  std::chrono::milliseconds late_by{};  ///< How long the first has been due.
  std::string held_by{};                ///< Which source they must not overtake, or what else they wait for.
};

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
  std::string route{};                        ///< The name of the route that reads it.
  std::uint64_t consumed = 0;                 ///< Records that entered its mailbox.
  std::size_t in_flight = 0;                  ///< Records that handlers hold, started or not.
  double mailbox_fill = 0;                    ///< How much it holds of what the budget lets it; 1 is all.
  bool paused = false;                        ///< By `pause`, of it or of its route.
  std::optional<std::int64_t> end_offset{};   ///< The log's end, if the brokers have told it within 30 s.
  std::optional<std::int64_t> lag{};          ///< From `next_unparked` to `end_offset`, if both are known.
  std::chrono::milliseconds lag_time{};       ///< The age of `oldest` by its timestamp; 0 if there is none.
  std::optional<unfinished_record> oldest{};  ///< The oldest unfinished record that is not parked.
  wait_cause waits_on = wait_cause::none;     ///< What that record, or the partition, waits for.
  std::chrono::milliseconds blocked_for{};    ///< How long it has stood still with work before it, or had a lane held.
  /// The first few records that keep failing, hang or cannot be written, whether or not they are the oldest. Those that
  /// only wait for them are not here.
  std::vector<unfinished_record> stuck{};
  bool blocked = false;  ///< It has a stuck record, or stands still for a reason other than a slow or limited route.
  std::int64_t entities = 0;  ///< In a mailbox: how many it has. In its replays: how many those have added.
  std::int64_t timers = 0;    ///< Likewise, their timers that have not fired.
  overdue_timers overdue{};   ///< In a mailbox, or with `expire_after`.
  std::optional<std::int64_t> next_unparked{};  ///< Everything before this offset is finished or parked.
  std::vector<parked_lane_snapshot> parked{};   ///< Oldest first.
  std::size_t unparkable_lanes = 0;             ///< Lanes that wait and hold others back, since no more can be parked.
};

/// Whether a route's circuit breaker lets calls through.
enum class breaker_state : std::uint8_t {
  closed,     ///< All of them.
  open,       ///< None until the next probe. Records wait, and use no attempts.
  half_open,  ///< Single probes.
};

/// How long things took.
struct duration_histogram {
  /// Those that took longer than the bucket before, and at most `limit`.
  struct bucket {
    std::chrono::nanoseconds limit{};  ///< The last bucket's is the largest duration there is.
    std::uint64_t count = 0;           ///< How many.
  };

  std::vector<bucket> buckets{};        ///< By limit.
  std::uint64_t count = 0;              ///< Of all buckets.
  std::chrono::duration<double> sum{};  ///< Of all durations.
};

/// One route. Counts are those of its partitions, and last through rebalances.
struct route_snapshot {
  std::string name{};                                ///< Its path, such as `app/payments/orders`.
  breaker_state breaker = breaker_state::closed;     ///< Its circuit breaker.
  bool paused = false;                               ///< By `pause`.
  bool halted = false;                               ///< At its dead-letter cap.
  std::vector<topic_partition> paused_partitions{};  ///< Assigned or not.
  troupe::rate_limit rate_limit{};                   ///< The one in force.
  std::vector<std::string> topics{};                 ///< Its topics, or its pattern. Each names it for `pause`.
  std::uint64_t consumed = 0;                        ///< Records that entered a mailbox.
  std::uint64_t finished = 0;                        ///< Records finished, dead letters included.
  std::uint64_t retries = 0;                         ///< Failed calls whose record was kept for another try.
  std::uint64_t retry_copies = 0;                    ///< Records sent to a retry topic.
  std::uint64_t dead_letters = 0;                    ///< Records sent to the dead-letter topic.
  std::uint64_t duplicates = 0;                      ///< Records that the inbox had seen before.
  std::uint64_t offsets_skipped = 0;                 ///< Offsets that were deleted before they were read.
  std::size_t in_flight = 0;                         ///< Records that handlers hold, started or not.
  duration_histogram handler_time{};                 ///< Of each attempt; for a batch handler, of each call.
  std::size_t suspects = 0;  ///< Records and sink items that have failed, and wait for proof that they are at fault.
  bool out_of_patience = false;           ///< There are suspects, and no call has succeeded for `breaker.patience`.
  std::uint64_t recently_finished = 0;    ///< The last hundred records or so, within ten minutes.
  std::uint64_t recent_dead_letters = 0;  ///< How many of those went to the dead-letter topic.
};

/// One type of entity, in the partitions that this member has.
struct entity_snapshot {
  std::string name{};                         ///< As it was declared.
  std::string route{};                        ///< The name of the route that reads its mailbox.
  std::int64_t entities = 0;                  ///< Those with state or a timer.
  std::int64_t timers = 0;                    ///< Those that have not fired.
  overdue_timers overdue{};                   ///< Of all those partitions.
  std::optional<std::int64_t> mailbox_lag{};  ///< Their lag, if it is known.
  std::string problem{};                      ///< Why its topics are not ready; else empty.
};

/// One table.
struct table_snapshot {
  std::string topic{};    ///< What it follows.
  std::size_t rows = 0;   ///< Keys with a value.
  std::size_t bytes = 0;  ///< As `table_options::bytes` counts them.
  /// It has all that was in the topic so long ago. Nothing until it is loaded.
  std::optional<std::chrono::milliseconds> age{};
  std::string problem{};  ///< Why it cannot be read; else empty.
};

/// One supervisor. Counts last through its restarts.
struct supervisor_snapshot {
  std::string name{};                        ///< Its path, such as `app/payments/orders`.
  std::uint64_t restarts = 0;                ///< Failures of its children, those charged to a record included.
  std::string last_error{};                  ///< The latest of them.
  std::optional<timestamp> last_error_at{};  ///< When that was.
  std::vector<std::string> children{};       ///< Their names, each once. A supervisor's is its path.
};

/// One rebalance, as this member saw it.
struct rebalance_snapshot {
  timestamp ended_at{};              ///< When the member could work on its new partitions.
  std::chrono::milliseconds took{};  ///< Since it first heard of the rebalance.
  std::size_t assigned = 0;          ///< How many partitions it got.
  std::size_t revoked = 0;           ///< How many it gave up.
  std::size_t lost = 0;              ///< How many were taken away with no chance to commit.
};

/// A record that was sent to a dead-letter topic.
struct dead_letter_snapshot {
  timestamp at{};                    ///< When.
  topic_partition source{};          ///< Where it was first read.
  std::int64_t offset = 0;           ///< Its place there.
  std::optional<std::string> key{};  ///< The first 256 bytes of its key, or null.
  std::string topic{};               ///< Where it went.
  std::string error{};               ///< Why.
  bool key_is_cut = false;           ///< The key is longer than it is here.
};

/// The answer to a probe.
struct health {
  bool ok = false;       ///< Whether it passes.
  std::string reason{};  ///< Why, in either case.
};

/// A consumer's state, about a second old at most.
struct snapshot {
  std::vector<partition_snapshot> partitions{};             ///< By topic and number.
  std::vector<supervisor_snapshot> supervisors{};           ///< By name.
  std::vector<route_snapshot> routes{};                     ///< By name.
  std::string group{};                                      ///< Its `group.id`.
  health live{};                                            ///< Fails only when a restart would help.
  health ready{};                                           ///< Whether it is in its group with its state loaded.
  std::size_t abandoned_threads = 0;                        ///< Still stuck in calls that ignored a stop request.
  std::uint64_t lost_sessions = 0;                          ///< Times that partitions were taken away.
  std::uint64_t commit_failures = 0;                        ///< Commits or transactions that did not wholly succeed.
  duration_histogram rebalance_time{};                      ///< Of every rebalance, which it thereby counts.
  std::vector<rebalance_snapshot> recent_rebalances{};      ///< The last 50, newest first.
  std::vector<dead_letter_snapshot> recent_dead_letters{};  ///< Likewise.
  bool brokers_silent = false;              ///< No broker answered the last question for the logs' ends.
  std::vector<entity_snapshot> entities{};  ///< By name.
  std::vector<table_snapshot> tables{};     ///< By topic.
};

}  // namespace troupe
