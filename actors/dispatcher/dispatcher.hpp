// Matches a route's idle handler actors with its partitions' ready records.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "actors/dispatcher/admission.hpp"
#include "actors/dispatcher/async_attempts.hpp"
#include "actors/dispatcher/call_meter.hpp"
#include "actors/dispatcher/effect_lender.hpp"
#include "actors/dispatcher/handoff_sizer.hpp"
#include "core/handoff/handoff.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Serves partitions in turn. It asks for records only when a handler is free, so none waits behind a busy one, and it
/// sees to it that every record handed out is reported back, whatever becomes of the handler.
class dispatcher final : public actor {
 public:
  dispatcher(plan_ptr plan, const route_plan& route);

  [[nodiscard]] time_point next_wake() const override;

 private:
  // A `work_wanted` that has no answer yet.
  struct request {
    handler_address handler;
    std::size_t reserved = 0;
  };
  struct source {
    std::shared_ptr<const topic_partition> name;
    bool has_work = false;
    bool in_line = false;
    bool retiring = false;
    std::optional<request> asked{};
    std::vector<handler_address> idle{};  // Its own, under `scope::per_partition`.
    partition_address shares_with{};      // It has no handler of its own, and uses that partition's.
  };
  struct running_call {
    async_attempts::origin from;
    std::shared_ptr<handoff> work;
    time_point close_at;
    bool closed = false;
  };
  using call_filter = std::function<bool(const async_attempts::origin&)>;

  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void on(partition_opened opened, turn& t);
  void on(work_offered offer, turn& t);
  void on(work_granted grant, turn& t);
  void on(interrupt_partition order, turn& t);
  void on(interrupt_record order, turn& t);
  void on(retire_handler order, turn& t);
  void on(lease_changed lease, turn& t);
  void on(pool_started /*unused*/, turn& t);
  static void on(child_removed removed, turn& t);
  void on(handler_event news, turn& t);
  void on(handler_ready ready, turn& t);
  void on(call_ended ended, turn& t);
  void on(handler_leaving leaving, turn& t);
  void on(attempt_completed completed, turn& t);
  void on(completions_queued /*unused*/, turn& t);
  void on(dead_letter_wanted plea, turn& t);
  void on(route_controls controls, turn& t);
  void on(suspects_blamed order, turn& t);
  void on(suspect_discarded gone, turn& t);
  void on(route_held news, turn& t);
  void on(const overdraft_changed& news, turn& t);

  [[nodiscard]] bool per_partition() const { return route_.options().scope == scope::per_partition; }
  [[nodiscard]] bool has_a_match() const;
  void add_handler(partition_address partition, turn& t);
  [[nodiscard]] std::vector<handler_address>& idle_for(source& partition);
  void free_handler(handler_address handler);
  void line_up(partition_address partition);
  void line_up_unblocked();
  void ask_for_work(turn& t);
  void begin_call(partition_address partition, handler_address handler, std::shared_ptr<handoff> work, turn& t);
  void interrupt(const call_filter& chosen, turn& t);
  void close(running_call& call, turn& t);
  void weigh(const async_attempts::origin& from, record_result& record, turn& t);
  void weigh_failure(const async_attempts::origin& from, record_result& record, turn& t);
  void report(const async_attempts::origin& from, handoff_report results, turn& t);
  void receive(async_attempts::result_for_record&& completed, turn& t);
  void report_completed(turn& t);
  void tell_of_hold(std::optional<time_point> until, turn& t);
  void drop_partition(partition_address partition, turn& t);
  void report_if_left(partition_address partition, turn& t) const;
  [[nodiscard]] bool lacks_a_handler() const;
  void publish(turn& t);

  plan_ptr plan_;
  const route_plan& route_;
  admission gate_;
  blame blame_;
  handoff_sizer sizer_;
  effect_lender lender_;
  async_attempts attempts_;
  std::map<partition_address, handoff_report> completed_;  // In this turn.
  std::map<partition_address, source> partitions_;
  std::deque<partition_address> line_;
  std::map<handler_address, partition_address> handlers_;  // Each with the partition that it belongs to, if any.
  std::vector<handler_address> idle_;
  std::map<handler_address, running_call> calls_;
  std::deque<std::pair<time_point, handler_address>> closings_;
  call_meter meter_;
  time_point hold_told_{};  // To the partitions.
  time_point next_publication_ = never;
};

}  // namespace troupe::core
