// How to start a handler actor, the messages that it takes, and what it tells its owner. A sink has one too.
#pragma once

#include <chrono>
#include <memory>
#include <variant>

#include "actors/supervisor/messages.hpp"
#include "core/attempt/attempt.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// A hand-off's last record starts at most this long after its first.
inline constexpr std::chrono::milliseconds handoff_time_limit{10};
/// How long a call that has passed its deadline may take to notice, before it is abandoned.
inline constexpr std::chrono::seconds overdue_grace{1};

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

/// A handler actor of this route. `serves` and `source` are given only for `scope::per_partition`.
child_plan handler_for_route(const plan_ptr& plan, const route_plan& route, partition_address serves = {},
                             const std::shared_ptr<const topic_partition>& source = nullptr);
/// The one that runs this sink.
child_plan handler_for_sink(const plan_ptr& plan, const sink_plan& sink);

}  // namespace troupe::core
