// The user's side of a process: routes and a sink that behave as badly as the scenario allows.
#pragma once

#include <cstddef>
#include <span>
#include <troupe/supervision_tree.hpp>

#include "simulation/seeded/auditor.hpp"
#include "simulation/seeded/threads.hpp"

namespace troupe::seeded {

/// A handler's outputs and items are the number of its call.
class application final : public supervision_tree {
 public:
  application(world& all, auditor& audit, machine& host, threads& pool);

  outcome handle(const record& given, context& ctx, sink_ref<std::size_t> sink);
  outcome write(std::span<const std::size_t> items, const std::stop_token& stop);
  /// `on_start` or `on_stop`.
  void run_hook();

 private:
  enum class answer : std::uint8_t { done, retry, reject, unavailable, exception, escalation };

  [[nodiscard]] outcome die_in(const call_history& call);
  [[nodiscard]] answer draw_answer();
  /// Returns whether a stop request cut it short.
  [[nodiscard]] bool take_time(milliseconds deadline, const std::stop_token& stop);
  [[nodiscard]] static outcome give(answer chosen);

  world& world_;
  auditor& audit_;
  machine& machine_;
  threads& threads_;
};

}  // namespace troupe::seeded
