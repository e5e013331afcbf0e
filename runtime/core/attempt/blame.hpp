// Whether a failure is the record's fault, when its exception does not say.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <troupe/options.hpp>
#include <utility>

#include "core/actor/actor.hpp"
#include "core/attempt/proof.hpp"

namespace troupe::core {

struct attempt;
struct failure;

/// The rule of docs/internals/blame.md, for one route or one sink. A failure is proven if the record failed before, and
/// a call that began after that has succeeded. Without proof, only a few records are given up until the next success.
class blame {
 public:
  /// So many are let go between two successes, and none while more are failing together.
  static constexpr int most_without_proof = 3;

  /// What was known when a call began.
  struct call {
    std::uint64_t failures = 0;  ///< How many unproven ones there had been.
    std::uint64_t refuted = 0;   ///< How many of those a later call's success had followed.
  };
  /// A partition's actor, and a number that no other of its failing records has.
  using record_id = std::pair<actor_id, std::uint64_t>;
  /// A failure that is not proven.
  struct unproven {
    record_id record;
    const failure& why;
    bool is_last;    ///< If it uses an attempt, the record is given up.
    bool in_outage;  ///< So many have failed that calls are held back.
    std::chrono::milliseconds patience;
  };

  /// `name` is that of the route or the sink, for the log.
  explicit blame(std::string name) : name_{std::move(name)} {}

  [[nodiscard]] call begin_call() const { return {failures_, refuted_}; }
  void hear_success(call began) {
    last_call_failed_ = false;
    ++credit_;
    if (began.failures > refuted_) [[unlikely]] {
      refute(began.failures);
    }
  }
  /// Whether it takes proof to charge a record with this failure.
  [[nodiscard]] static bool needs_proof(const attempt& failed, const proof& known, const breaker_policy& policy);
  /// Whether a failure of the call `began` is the record's fault.
  [[nodiscard]] bool proves(call began, const failure& why, proof& known);
  /// Whether the failure uses an attempt all the same. Otherwise the record must wait.
  [[nodiscard]] bool charges(const unproven& failed, proof& known, turn& t);

  /// The record fails no longer, or for a reason that is known.
  void forget(record_id record) { failing_.erase(record); }
  /// Likewise, all of a partition's.
  void forget(actor_id partition);
  /// An operator has answered for those that wait.
  void forget_all();

  /// How many records have failed and must wait for proof.
  [[nodiscard]] std::size_t suspects() const { return some_wait_ ? failing_.size() : 0; }
  /// Whether they wait, and nothing has succeeded for a whole `patience`.
  [[nodiscard]] bool is_out_of_patience(time_point now) const { return suspects() > 0 && now >= patience_ends_; }
  /// Whether the next probe should be the oldest record, which is due to be let go. Every other one still is not, or a
  /// record that is never let go could take them all.
  [[nodiscard]] bool wants_oldest(turn& t) const {
    return suspects() > 0 && t.now >= next_release_ && t.chance() % 2 == 0;
  }

 private:
  void refute(std::uint64_t failures);
  void start_afresh();
  void let_go(record_id record, proof& known);

  std::string name_;
  std::uint64_t failures_ = 0;
  std::uint64_t refuted_ = 0;
  std::uint64_t last_in_outage_ = 0;  // The number of a failure.
  std::int64_t credit_ = 0;           // How many records that failed until then may yet be taken for bad.
  bool last_call_failed_ = false;     // Of the successes and the unproven failures.

  // These are about the failures that no later call's success has followed.
  std::uint64_t first_failure_ = 0;
  time_point failing_since_{};
  absl::flat_hash_set<record_id> failing_;
  int let_go_ = 0;
  int copies_ = 0;  // That were taken for bad.
  bool some_wait_ = false;
  time_point patience_ends_ = never;
  time_point next_release_ = never;
};

}  // namespace troupe::core
