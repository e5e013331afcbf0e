// Reacts to assign, revoke and lost, within this process. The broker's side is the group coordinator.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "actors/coordinator/messages.hpp"
#include "core/messages/ports.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Starts a partition actor for each assignment. Gives a partition up by one protocol, for a revoke and for its own
/// stop alike: drain, commit, fence, release. It only ever waits for messages, and each wait has a deadline.
class coordinator final : public actor {
 public:
  explicit coordinator(plan_ptr plan) : plan_{std::move(plan)} {}

  [[nodiscard]] time_point next_wake() const override { return commit_by_; }

 private:
  enum class phase : std::uint8_t {
    rewinding,  // It has no actor until the poller announces it again.
    waiting,    // For the partition whose state or handler it shares to run.
    loading,    // Its actor is a state loader.
    consuming,
    draining,
    drained,
    committing,
  };

  struct owned_partition {
    partition_address actor;
    phase now = phase::consuming;
    carryover carried{};
    assignment given{};
    loaded_state loaded{};  // What its retry partitions may share.
  };

  void on_start(turn& t) override;
  void on_stop(const stop_order& order, turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(const partitions_assigned& assigned, turn& t);
  void on(partitions_revoked revoked, turn& t);
  void on(const partitions_lost& lost, turn& t);
  void on(partition_drained drained, turn& t);
  void on(commit_settled /*unused*/, turn& t);
  void on(state_loaded loaded, turn& t);
  void on(const steer_record& request, turn& t);

  void load(owned_partition& next, turn& t);
  void start_partition(owned_partition& next, std::optional<progress> committed, loaded_state loaded, turn& t);
  /// The partition whose state or handler it shares, if that is here.
  [[nodiscard]] const owned_partition* source_of(const owned_partition& copies) const;
  [[nodiscard]] std::vector<owned_partition*> sharers_of(const owned_partition& source);
  void rewind(owned_partition& next, turn& t);
  void dismiss(owned_partition& leaving, turn& t);
  static void stop_actor(owned_partition& leaving, turn& t);
  void drain(owned_partition& leaving, time_point deadline, turn& t);
  [[nodiscard]] bool fence(const topic_partition& source, turn& t);
  [[nodiscard]] std::vector<topic_partition> in_phase(phase wanted) const;
  static void announce(ownership_changed::kind how, std::vector<topic_partition> partitions, turn& t);

  plan_ptr plan_;
  std::map<topic_partition, owned_partition> partitions_;
  std::optional<partitions_revoked> revoking_;
  bool commit_pending_ = false;
  time_point commit_by_ = never;  // Set once the coordinator is stopping.
  bool leaving_ = false;
};

}  // namespace troupe::core
