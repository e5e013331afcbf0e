// The items that wait for one sink of the user's.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "actors/sink/fill_watch.hpp"
#include "actors/sink/item_runs.hpp"
#include "core/attempt/blame.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Makes batches, gives them to the sink's handler actor, and acknowledges their items. A batch that fails is halved
/// until the guilty item stands alone. That item is then tried as its route's records are, and only its lane waits. If
/// many fail alone with no success between, the sink is taken to be down, and gets single probes. Items are
/// followed one by one only while some have failed; until then they stay in their runs.
class sink_queue final : public actor {
 public:
  sink_queue(plan_ptr plan, const sink_plan& sink)
      : plan_{std::move(plan)}, sink_{sink}, filling_{batch_size()}, blame_{"the sink " + sink.name} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  struct item {
    partition_address source;
    receipt origin;
    std::shared_ptr<const void> value;
    time_point queued_at;
    int failures = 0;
    int waits = 0;
    core::proof proof{};
  };
  using batch = std::vector<item>;
  using lane_key = std::pair<partition_address, std::uint64_t>;

  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(items_sent sent, turn& t);
  void on(flush_items /*unused*/, turn& t);
  void on(out_of_credit halted, turn& t);
  void on(handler_event news, turn& t);
  void on(handler_ready ready, turn& t);
  void on(const call_ended& ended, turn& t);

  // In sink_failures.cpp.
  void on(items_blamed order, turn& t);
  void fail_alone(item failed, const attempt& result, turn& t);
  void charge(item guilty, const attempt& result, turn& t);
  void hold(item failed, time_point due, const std::string& why, turn& t);
  void pass_on_proof(const item& given_up);
  [[nodiscard]] batch next_probe(turn& t);
  [[nodiscard]] batch take_newest_lane_head();
  void publish(turn& t);

  void note_success(turn& t);
  void acknowledge(partition_address source, std::vector<receipt> receipts, turn& t);
  void begin_write(std::shared_ptr<const item_values> values, turn& t);
  [[nodiscard]] static batch unpack(const item_runs::batch& runs);
  void unpack_write();
  void unpack_queue(std::size_t most = SIZE_MAX);
  [[nodiscard]] bool has_failures() const { return !again_.empty() || !held_.empty(); }
  void resume_due_lanes(time_point now);
  [[nodiscard]] time_point batch_due() const;
  [[nodiscard]] batch next_batch(time_point now);
  void add_unless_held(item next, batch& to);
  [[nodiscard]] std::size_t batch_size() const { return static_cast<std::size_t>(sink_.spec->options.batch); }

  plan_ptr plan_;
  const sink_plan& sink_;
  std::map<partition_address, const route_plan*> sources_;
  handler_address handler_;
  bool handler_idle_ = false;

  // A lane's items are older in each of these than in the next.
  item_runs::batch writing_runs_;  // One of these two is empty.
  batch writing_;
  std::map<lane_key, batch> held_;  // A lane's failed item, and the later ones that have caught up with it.
  std::deque<batch> again_;
  std::deque<item> queued_;
  item_runs runs_;

  std::set<std::pair<time_point, lane_key>> due_;
  fill_watch filling_;
  bool flushing_ = false;
  int outages_ = 0;
  time_point paused_until_{};

  blame blame_;
  blame::call write_knew_;
  int unproven_in_a_row_ = 0;
  std::optional<backoff> probe_waits_;  // While the sink is taken to be down.
  int probes_ = 0;
  std::optional<std::pair<std::size_t, bool>> published_;  // The suspects, and whether patience is over.
};

}  // namespace troupe::core
