// The user's side of a process: routes and a sink that behave as badly as the scenario allows.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <troupe/supervision_tree.hpp>

#include "simulation/stores.hpp"
#include "simulation/threads.hpp"

namespace troupe::seeded {

/// A handler's outputs and items are the number of its call.
class application final : public supervision_tree {
 public:
  application(const surroundings& outside, machine& host, threads& pool, process_history& history, int seat);

  outcome handle(context& ctx, sink_ref<std::size_t> sink);
  void launch(completion pending, sink_ref<std::size_t> sink);
  outcome handle_batch(std::size_t size, batch_context& ctx, sink_ref<std::size_t> sink);
  outcome write(std::span<const std::size_t> items, const std::stop_token& stop);
  /// `on_start` or `on_stop`.
  void run_hook();

 private:
  enum class answer : std::uint8_t { done, retry, later, reject, unavailable, exception, escalation };

  // How long a call takes, and whether a stop request cuts that short.
  struct pace {
    milliseconds time;
    bool heeds_stop;
  };

  /// Null if the record must not run.
  [[nodiscard]] call_history* start_call(const context& ctx, std::function<bool()> abandoned);
  [[nodiscard]] std::function<bool()> actor_is_gone() const;
  /// Returns what they cost.
  [[nodiscard]] std::int64_t make_outputs(call_history& call, context& ctx, sink_ref<std::size_t> sink) const;
  [[nodiscard]] answer answer_for(const call_history& call, bool cut_short);
  void end_call(call_history& call, answer chosen, std::int64_t output_bytes);
  [[nodiscard]] outcome die_in(const call_history& call);
  void strike(const call_history& call);
  [[nodiscard]] answer draw_answer();
  [[nodiscard]] std::optional<pace> draw_pace(milliseconds deadline);
  /// Returns whether a stop request cut it short.
  [[nodiscard]] bool take_time(milliseconds deadline, const std::stop_token& stop);
  [[nodiscard]] static outcome give(answer chosen);

  world& world_;
  auditor& audit_;
  machine& machine_;
  threads& threads_;
  stores stores_;
};

}  // namespace troupe::seeded
