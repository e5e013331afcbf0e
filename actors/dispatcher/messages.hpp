// How to start a route's dispatcher, and the messages that it takes.
#pragma once

#include <cstdint>
#include <memory>
#include <variant>

#include "actors/handler/messages.hpp"
#include "actors/partition/messages.hpp"
#include "core/handoff/completed_queue.hpp"
#include "core/messages/controls.hpp"

namespace troupe::core {

class handoff;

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

struct dispatcher_message
    : std::variant<partition_opened, work_offered, work_granted, interrupt_partition, retire_handler, lease_changed,
                   pool_started, child_removed, handler_event, attempt_completed, completions_queued,
                   dead_letter_wanted, route_controls, interrupt_record, suspects_blamed, suspect_discarded,
                   overdraft_changed, route_held> {
  using variant::variant;
};

/// It must have the route's `dispatcher` address.
std::unique_ptr<actor> make_dispatcher(plan_ptr plan, const route_plan& route);

}  // namespace troupe::core
