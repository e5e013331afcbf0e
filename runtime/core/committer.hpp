// The only writer of offsets, for at-least-once delivery.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/blueprint.hpp"

namespace troupe::core {

/// Collects the partitions' progress and commits it, one commit at a time since two could overtake each other. Commits
/// even when nothing has changed: a commit that succeeds proves membership, and without proof the lease lapses.
class committer final : public role {
 public:
  explicit committer(blueprint_ptr plan) : plan_{std::move(plan)} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  enum class phase : std::uint8_t { resting, collecting, committing };

  struct tracked {
    topic_partition source;
    std::optional<progress> state{};
  };
  // A `commit_now` that has not been answered.
  struct demand {
    time_point deadline;
    bool in_this_round = false;  // The round began after it, so it holds all that was finished by then.
  };

  void on_start(turn& t) override;
  void on_letter(const letter& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(track_partition added, turn& t);
  void on(progress_report report, turn& t);
  void on(commit_now order, turn& t);
  void on(const commit_answered& answer, turn& t);
  void on(membership_proven proof, turn& t);

  void begin_round(turn& t);
  void commit(turn& t);
  void end_round(bool succeeded, turn& t);
  void review_lease(turn& t);
  [[nodiscard]] time_point lease_end() const;

  blueprint_ptr plan_;
  std::map<partition_address, tracked> partitions_;
  phase phase_ = phase::resting;
  time_point next_round_{};
  std::set<partition_address> unreported_;
  actor_id ticket_ = actor_id::nobody;
  time_point sent_at_{};
  std::optional<demand> demand_;
  std::string last_error_;
  bool sends_metadata_ = true;
  time_point proven_at_{};
  bool lease_held_ = true;
};

}  // namespace troupe::core
