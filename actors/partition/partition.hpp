// The actor that owns one assigned partition's records.
#pragma once

#include <optional>

#include "actors/partition/batcher.hpp"
#include "actors/partition/delay_queue.hpp"
#include "actors/partition/lane_parker.hpp"
#include "actors/partition/partition_lock.hpp"
#include "actors/partition/saved_waits.hpp"
#include "actors/partition/status_reporter.hpp"
#include "actors/partition/timer_poster.hpp"

namespace troupe::core {

/// Offers ready records to its dispatcher, and passes each result to the part that deals with it. Its exit fences the
/// assignment: whatever is sent to it afterwards is dropped.
class partition final : public actor {
 public:
  partition(const plan_ptr& plan, const topic_partition& source, partition_start given);

  [[nodiscard]] time_point next_wake() const override;

 private:
  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void receive(const records_fetched& fetched);
  void receive(const records_refetched& found, turn& t);
  void hand_off(work_wanted request, turn& t);
  void take_results(handoff_report report, turn& t);
  void wake(std::int64_t offset, turn& t);
  void note_delay(const output_delayed& delayed, turn& t);
  void report_progress(turn& t);

  void advance_parking(turn& t);
  void advance_pending(pending_effects& pending, turn& t);
  void advance_quarantine(turn& t);
  void advance_lock(turn& t);
  void advance_drain(turn& t);
  // Tells the dispatcher how far the effects exceed their part of the budget.
  void report_overdraft(turn& t);
  void publish(turn& t);

  [[nodiscard]] load held() const {
    return own_.records.records().held() + delayed_.held() + load{0, effects_.bytes()};
  }
  [[nodiscard]] bool has_work(time_point now);
  [[nodiscard]] bool can_offer(time_point now);
  [[nodiscard]] bool must_pass_lock(time_point now);
  [[nodiscard]] effect_router::urgency urgency(time_point now);

  partition_context own_;
  effect_router effects_;
  quarantine quarantine_;
  record_errors errors_{own_};
  copy_writer copies_;  // Of failed records: dead letters and retry copies.
  rewind rewind_;
  drain drain_;
  credit credit_;  // Its share of the memory budget.
  lane_parker parker_{own_, credit_};
  catch_up catch_up_;
  saved_waits waits_;
  failure_handler failures_{{own_, errors_, copies_, rewind_, quarantine_, drain_}};
  status_reporter status_{
      {own_, errors_, copies_, rewind_, quarantine_, drain_}, failures_, effects_, credit_, catch_up_};
  delay_queue delayed_;
  std::optional<batcher> batcher_;
  std::optional<timer_poster> timers_;  // Its retry partitions have none, though their calls may set timers.
  // A partition and the retry partitions that share its state or handler take turns. The lock is passed by messages.
  lock_owner lock_;
  std::optional<lock_borrower> borrowed_lock_;  // If it uses its source's state or handler.
  bool offered_ = false;
};

}  // namespace troupe::core
