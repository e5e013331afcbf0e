// The actor that owns one assigned partition's records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <troupe/snapshot.hpp>

#include "actors/partition/batcher.hpp"
#include "actors/partition/delay_queue.hpp"
#include "actors/partition/effect_budget.hpp"
#include "actors/partition/partition_lock.hpp"
#include "actors/partition/pending_effects.hpp"
#include "actors/partition/quarantine.hpp"
#include "actors/partition/record_errors.hpp"
#include "actors/partition/stuck_watch.hpp"
#include "core/attempt/retry_decision.hpp"
#include "core/formats/retry_copy.hpp"
#include "core/mailbox/mailbox.hpp"
#include "core/messages/ports.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Offers ready records, applies the route's policy to their results, passes their outputs to the sinks and returns
/// credit. Its exit fences the assignment: whatever is sent to it afterwards is dropped.
class partition final : public actor {
 public:
  partition(plan_ptr plan, const route_plan& route, const topic_partition& source, partition_start given);

  [[nodiscard]] time_point next_wake() const override;

 private:
  enum class phase : std::uint8_t {
    running,
    draining,      // Waits for calls and outputs.
    interrupting,  // The drain time is over, and calls have a moment to stop.
    retiring,      // Waits for its own handler's `on_stop`.
    drained,
  };

  // A record that is out of attempts, and its dead letter's facts.
  struct condemned {
    slot record;
    failure why;
    int attempts;
    std::optional<receipt> item{};  // The one that a sink refused, if it was not the handler that failed.
    bool is_counted = false;        // The state may have it, though its handler has not succeeded.
  };

  // A record that an operator wants dead-lettered, once its call has ended.
  struct discard {
    slot record;
    bool was_running;
  };

  // One kind of line passes the log's filter this often in a period.
  static constexpr int lines_of_one_kind = 10;

  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void on(records_fetched fetched, turn& t);
  void on(offset_was_reset reset, turn& t);
  void on(work_wanted request, turn& t);
  void on(handoff_report report, turn& t);
  void on(dead_letter_ruled ruled, turn& t);
  void on(const outputs_written& written, turn& t);
  void on(const output_delayed& delayed, turn& t);
  void on(const item_refused& refused, turn& t);
  void on(progress_wanted /*unused*/, turn& t);
  void on(progress_committed news, turn& t);
  void on(isolation_order order, turn& t);
  void on(route_doubts news, turn& t);
  void on(drain_order order, turn& t);
  void on(handler_retired /*unused*/, turn& t);

  void receive(const records_fetched& fetched);
  void settle(record_result& record, turn& t);

  // In partition_failures.cpp.
  void fail(const record_result& record, turn& t);
  void on(suspects_blamed /*unused*/, turn& t);
  void on(const output_refused& refused, turn& t);
  void give_up_barred(slot which, turn& t);
  void postpone(const record_result& record, const retry_decision& fate, turn& t);
  void sentence(slot which, turn& t);
  void stop_at(slot which, const failure& why, turn& t);
  void condemn(condemned next, turn& t);
  void divert(const condemned& next, turn& t);
  [[nodiscard]] retry_info retry_info_of(slot which) const;
  [[nodiscard]] record_data original(slot which, const retry_info& info) const;
  void report_trouble(slot which, log_line line, turn& t);
  void log_trouble(slot which, log_line line, turn& t) const;
  void release_copy(slot which, output copy, output_kind kind);

  // In partition_escrow.cpp.
  void on(const transaction_ended& ended, turn& t);
  void on(const state_written& written, turn& t);
  void release(slot which, effects made);
  void release(slot which, output made, output_kind kind);
  void on_finished(slot which);
  void begin_after_setback(turn& t);
  void advance_pending(turn& t);
  void get_past(const progress& durable);
  [[nodiscard]] carryover bequest() const;

  // In partition_sharing.cpp.
  void on(lock_wanted request, turn& t);
  void on(lock_granted grant, turn& t);
  void on(lock_returned news, turn& t);
  [[nodiscard]] bool holds_lock(time_point now) const;
  [[nodiscard]] bool must_pass_lock(time_point now);
  void advance_lock(turn& t);
  [[nodiscard]] std::optional<condemned> refusal_of(const record_data& copy, slot which = slot::none) const;

  // In partition_watch.cpp.
  void publish(turn& t);
  [[nodiscard]] std::string report_hung_write(turn& t) const;
  [[nodiscard]] std::string problem();
  [[nodiscard]] wait_cause cause_of_wait(slot which, time_point now);
  [[nodiscard]] unfinished_record describe(slot which, time_point now);
  [[nodiscard]] std::vector<unfinished_record> describe_stuck(time_point now);
  void on(discard_order order, turn& t);
  [[nodiscard]] bool can_discard(slot which, std::int64_t offset) const;
  [[nodiscard]] bool ends_discard(std::int64_t offset, discard order, turn& t);
  void refuse_discard(std::int64_t offset, turn& t) const;

  [[nodiscard]] receipt expect_output(slot which, std::int64_t cost, std::uint32_t item_round = 0);
  void acknowledge(const receipt& written);

  [[nodiscard]] std::int64_t effect_bytes() const { return output_bytes_ + (pending_ ? pending_->bytes() : 0); }
  [[nodiscard]] load held() const { return mailbox_.records().held() + delayed_.held() + load{0, effect_bytes()}; }
  [[nodiscard]] bool overdrawn() const { return effect_bytes() > 0 && effect_bytes() >= share_.bytes / 2; }
  [[nodiscard]] bool has_work(time_point now);
  [[nodiscard]] bool can_offer(time_point now);
  [[nodiscard]] bool is_quiet(time_point now);
  void release_outputs(turn& t);
  [[nodiscard]] effect_budget::position position() const { return {share_.bytes / 2 - effect_bytes(), running_}; }
  void report_overdraft(turn& t);
  void return_credit(turn& t);
  void advance_drain(turn& t);

  plan_ptr plan_;
  const route_plan& route_;
  std::shared_ptr<const topic_partition> source_;
  std::optional<retry_tier> tier_;  // If it belongs to a retry topic.
  lock_owner lock_;
  std::optional<lock_borrower> borrowed_lock_;  // If it uses its source's state or handler.
  std::uint32_t state_id_;
  environment_ptr environment_;
  std::unique_ptr<pending_effects> pending_;  // Null unless effects must become durable together with the progress.
  carryover carried_;
  bool rewinding_ = false;
  time_point not_before_{};  // After a rewind that it caused itself.
  delay_queue delayed_;
  mailbox mailbox_;
  std::optional<batcher> batcher_;
  quarantine quarantine_;
  phase phase_ = phase::running;
  time_point drain_deadline_ = never;
  bool offered_ = false;
  std::size_t running_ = 0;

  load share_;
  load charged_;  // What the poller believes that this partition holds.
  std::int64_t output_bytes_ = 0;
  effect_budget effects_;
  std::uint32_t item_round_ = 1;     // Items of earlier rounds are overdue.
  std::size_t unwritten_items_ = 0;  // Of this round.
  time_point items_deadline_ = never;
  std::vector<pending_output> unsent_outputs_;
  std::map<address<sink_queue_message>, items_sent> unsent_items_;
  std::map<address<sink_queue_message>, bool> lingering_sinks_;  // Whether each was told `out_of_credit`.
  absl::flat_hash_map<slot, std::string> outboxes_;  // The ids of unfinished records whose outputs the inbox keeps.
  std::vector<std::string> delivered_outboxes_;

  std::deque<condemned> awaiting_ruling_;
  std::vector<condemned> withheld_;  // Items that the dead-letter cap refused. They ask again now and then.

  std::map<std::int64_t, discard> discarding_;  // By offset.

  record_errors errors_;
  stuck_watch stuck_;
  std::uint64_t retry_copies_ = 0;
  std::uint64_t duplicates_ = 0;
  std::uint64_t retries_ = 0;
  std::uint64_t dead_letters_ = 0;
  std::uint64_t offset_resets_ = 0;
  std::uint64_t offsets_skipped_ = 0;
  time_point next_publication_{};
};

}  // namespace troupe::core
