// How to start a timer keeper, and the messages that it takes.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/entity/entity_topics.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// From a partition with a timer that is due, which waits for `sources_passed`.
struct sources_awaited {
  partition_address partition;
  topic_partition source;
};
/// From a partition of the mailbox: a transaction has committed it up to `next`.
struct mailbox_committed {
  topic_partition source;
  std::int64_t next;
};
/// From a thread: a try at creating the mailbox has ended.
struct mailbox_prepared {
  std::optional<failure> error{};
  bool is_hopeless = false;
};
/// From a thread: the brokers' answer to a question that was put after `began`.
struct sources_surveyed {
  timestamp began;
  std::variant<source_positions, failure> answer;
};

struct timer_keeper_message : std::variant<sources_awaited, mailbox_committed, mailbox_prepared, sources_surveyed> {
  using variant::variant;
};

/// For `route.timer_keeper`.
std::unique_ptr<actor> make_timer_keeper(plan_ptr plan, const route_plan& route);

}  // namespace troupe::core
