// What a partition's commits remember of failures, for its next owner.
#pragma once

#include <optional>
#include <vector>

#include "actors/partition/partition_context.hpp"

namespace troupe::core {

/// Carries attempt counts, due times and the route's hold between the mailbox and the commit's metadata, where they go
/// by the time of day.
class saved_waits {
 public:
  saved_waits(partition_context& own, const std::optional<progress>& committed);

  /// Tells the mailbox and the dispatcher what the last owner has left.
  void start(turn& t);
  void on(route_held news) { held_until_ = news.until; }
  /// Lifts the route's hold, and returns whether there was one.
  bool end_hold(turn& t);
  /// Fills them in.
  void add_to(progress& state, const turn& t);

 private:
  partition_context& own_;
  std::vector<record_wait> inherited_;
  std::optional<due_time> inherited_hold_;
  std::optional<time_point> held_until_;
};

/// The time of day at `time`, or up to a tenth of a second later.
due_time due_time_of(time_point time, const turn& t);

}  // namespace troupe::core
