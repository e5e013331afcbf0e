// A route's async attempts, from their hand-off until they end.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "actors/dispatcher/breaker.hpp"
#include "core/attempt/blame.hpp"
#include "core/attempt/record_result.hpp"
#include "core/handoff/async_attempt.hpp"

namespace troupe::core {

/// Does for attempts what a handler actor does for a call: enforces the deadline, and asks them to stop. Each has a
/// ticket: a `slot` of this class's own, which is not its record's.
class async_attempts {
 public:
  /// Where an attempt comes from.
  struct origin {
    partition_address partition;
    handler_address handler;
    breaker::era began;
    blame::call knew;
  };
  /// An attempt that has ended, and what it means for its record.
  struct result_for_record {
    origin from;
    record_result record;
    time_point began;
  };

  async_attempts(plan_ptr plan, const route_plan& route);

  void add(std::shared_ptr<async_attempt> own, const origin& from, const record_result& record, time_point now);
  /// For one that was never launched.
  void cancel(const async_attempt& own);
  /// The successes that one `completions_queued` stands for, each for `complete`.
  [[nodiscard]] std::vector<attempt_completed> next_run() { return completed_->take_run(); }
  /// Nothing if it was given up before.
  [[nodiscard]] std::optional<result_for_record> complete(attempt_completed&& news);
  /// Gives up the next attempt that has ignored its deadline for too long, if there is one.
  [[nodiscard]] std::optional<result_for_record> give_up_one(time_point now);

  /// Asks these to stop. From now on only `done` counts for them.
  void interrupt(const std::function<bool(const origin&)>& chosen);
  /// Likewise, the attempt of one record.
  void interrupt(partition_address partition, slot which);
  /// Their partition is gone, so they get only a moment more, and no blame.
  void orphan(partition_address partition, time_point now);
  /// Asks those that are past their deadline to stop, and sends the stop requests made since the last call.
  void advance(turn& t);
  [[nodiscard]] time_point next_wake() const;
  [[nodiscard]] bool serves(partition_address partition) const { return counts_.contains(partition); }

 private:
  struct entry {
    std::shared_ptr<async_attempt> own;  // Null while its ticket is free.
    result_for_record pending;
    time_point due;
    bool asked_to_stop = false;
    bool overdue = false;
    bool orphaned = false;
  };

  [[nodiscard]] entry& at(slot ticket) { return entries_[static_cast<std::size_t>(ticket)]; }
  [[nodiscard]] time_point first_due(const slot_list<>& among) const;
  void ask_to_stop(entry& chosen);
  void make_overdue(slot ticket, time_point now);
  [[nodiscard]] attempt late_result(const entry& late) const;
  result_for_record remove(slot ticket);
  result_for_record remove(slot ticket, attempt result);

  std::chrono::milliseconds deadline_;
  std::shared_ptr<completed_queue> completed_;
  std::vector<entry> entries_;  // By ticket.
  std::vector<slot> free_tickets_;
  slot_list<> on_time_;  // Tickets, both in the order of `due`.
  slot_list<> overdue_;
  std::map<partition_address, std::size_t> counts_;
  std::vector<std::shared_ptr<async_attempt>> to_stop_;
};

}  // namespace troupe::core
