// The context that a handler is given.
#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <troupe/context.hpp>

#include "core/attempt/attempt_watch.hpp"
#include "core/attempt/call_environment.hpp"
#include "core/state/lane_state.hpp"

namespace troupe::core {

/// Collects what one attempt wants written. It can serve one record after another.
class record_context final : public context {
 public:
  record_context(const call_environment& environment, std::stop_token stop)
      : environment_{environment}, stop_{std::move(stop)}, state_{environment} {}

  /// `data` must last as long as the attempt.
  void begin(const record_data& data, int number) {
    data_ = &data;
    record_ = troupe::record{data};
    number_ = number;
    state_.leave();
  }
  /// Tells the route's observer, if there is one, that the attempt starts. The caller must end the watch.
  [[nodiscard]] attempt_watch watch() {
    return environment_.route.options().observer ? attempt_watch{environment_, record_, number_, watched_trace_}
                                                 : attempt_watch{};
  }
  /// The attempt is in this store's transaction, under this id. Both must last as long.
  void use_inbox(inbox_store& store, std::string_view id) {
    inbox_ = &store;
    id_ = id;
  }
  [[nodiscard]] bool has_effects() const { return !made_.outputs.empty() || !made_.items.empty() || state_.touched(); }
  /// For an attempt that has succeeded, in place of `conclude`. False, and nothing is taken, if it has made more.
  [[nodiscard]] bool take_sole_effect(sole_effect& into);
  /// `result`, with the effects if it is done. They are gone from here either way.
  [[nodiscard]] core::attempt conclude(core::attempt result);
  /// Its only attempt has succeeded, so a later output is a mistake that the log must show. Any thread may call it.
  void seal() { sealed_ = true; }
  /// What all its attempts' effects have cost.
  [[nodiscard]] std::int64_t cost() const { return cost_; }

  /// These three are for an entity's call.
  [[nodiscard]] const call_environment& environment() const { return environment_; }
  [[nodiscard]] lane_state& store() { return state_; }
  void count(const census& change) { made_.population += change; }

  [[nodiscard]] const troupe::record& record() const noexcept override { return record_; }
  [[nodiscard]] int attempt() const noexcept override { return number_; }
  [[nodiscard]] std::stop_token stop_token() const noexcept override { return stop_; }
  [[nodiscard]] timestamp now() const override {
    return std::chrono::floor<std::chrono::milliseconds>(environment_.plan->clock());
  }
  void log(log_level level, std::string_view text) const override;
  [[nodiscard]] trace_context trace() const override;
  [[nodiscard]] troupe::state& state() override;
  [[nodiscard]] inbox_store& inbox() override;

 private:
  static constexpr record_data no_record{};

  [[nodiscard]] bool comes_too_late() const;
  void add_output(output made) override;
  void add_item(const detail::sink_spec& sink, std::shared_ptr<const void> item, std::size_t size) override;

  const call_environment& environment_;
  std::stop_token stop_;
  const record_data* data_ = &no_record;
  troupe::record record_{no_record};
  int number_ = 0;
  trace_context watched_trace_;  // Only with an observer. Without, the headers are read when needed.
  effects made_;
  output_packer packer_;
  lane_state state_;
  inbox_store* inbox_ = nullptr;
  std::string_view id_;
  std::int64_t cost_ = 0;
  std::atomic<bool> sealed_{false};
};

}  // namespace troupe::core
