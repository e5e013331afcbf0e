// The only writer of offsets.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "actors/committer/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Collects the partitions' progress and commits it, one commit at a time since two could overtake each other. Commits
/// even when nothing has changed: only a commit that succeeds proves that the group still counts this member. After
/// `tuning::lease` with no such proof, the lease has lapsed, and handlers wait. With transactions, a commit also
/// carries the outputs that the partitions report with their progress.
class committer final : public actor {
 public:
  explicit committer(plan_ptr plan) : plan_{std::move(plan)} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  enum class phase : std::uint8_t { resting, collecting, committing };
  // Each refusal for its size leaves out more.
  enum class metadata : std::uint8_t { whole, without_ranges, none };

  struct tracked {
    topic_partition source;
    std::optional<log_id> log{};
    std::optional<progress> state{};
    std::optional<std::uint64_t> revision_to_confirm{};  // The partition waits to hear that this round has stored it.
    std::vector<pending_output> outputs{};
    bool needs_own_transaction = false;
    bool awaits_transaction = false;
    std::optional<progress> last_sent{};  // Nothing if that commit failed.
  };
  // A `commit_now` that has not been answered.
  struct demand {
    time_point deadline;
    bool in_this_round = false;  // The round began after it, so it holds all that was finished by then.
  };

  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_exit(const actor_exited& gone, turn& t) override;
  void advance(turn& t) override;

  void on(track_partition added, turn& t);
  void on(progress_report report, turn& t);
  void on(commit_wanted /*unused*/, turn& t);
  void on(end_uncleanly /*unused*/, turn& t);
  void on(commit_now order, turn& t);
  void on(const commit_answered& answer, turn& t);
  void on(membership_proven proof, turn& t);

  void begin_round(turn& t);
  void commit(turn& t);
  [[nodiscard]] std::string metadata_for(progress state, const tracked& partition) const;
  [[nodiscard]] bool renews_all(time_point now) const;
  void shorten_metadata(turn& t);
  void confirm(const commit_answered& answer, turn& t);
  void end_transactions(const commit_answered& answer, turn& t);
  void end_round(bool succeeded, turn& t);
  void review_lease(turn& t);
  [[nodiscard]] time_point lease_end() const;

  plan_ptr plan_;
  std::map<partition_address, tracked> partitions_;
  phase phase_ = phase::resting;
  time_point next_round_{};
  std::set<partition_address> unreported_;
  actor_id commit_id_ = actor_id::nobody;
  time_point sent_at_{};
  time_point renewed_at_{};
  std::optional<demand> demand_;
  std::string last_error_;
  metadata sends_ = metadata::whole;
  bool ends_uncleanly_ = false;
  time_point proven_at_{};
  bool lease_held_ = true;
};

}  // namespace troupe::core
