// Checks what each owner does, at the step that could break a promise. effects_auditor.hpp checks what lasts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "simulation/history.hpp"

namespace troupe::seeded {

/// The simulated poller, producer, handlers and sink tell it what they see. It reports through `world::fail`.
class auditor {
 public:
  explicit auditor(world& all) : world_{all} {}

  /// Records carry their assignment's number, and outputs their call's.
  [[nodiscard]] assignment_history& assignment(std::size_t number) { return assignments_.at(number); }
  [[nodiscard]] call_history& call(std::size_t number) { return calls_.at(number); }

  // audit_assignments.cpp

  assignment_history& assigned(process_history& owner, const partition_log& log, const core::progress& inherited);
  /// The actors start from here, which need not be the commit where a store decides.
  void actor_started(assignment_history& under, const core::progress& from);
  /// `sharers` are those of its route's partitions that the process is fetching.
  void fetched(assignment_history& under, const input& record, std::span<assignment_history* const> sharers);
  void commit_ordered(assignment_history& under, const core::progress& claim);
  /// A process opens the store that is the home of this partition's state, which fences whoever has it open.
  void store_opened(const topic_partition& source, const process_history& opener);
  /// The consumer let the partition go, after a revoke or for a shutdown.
  void released(assignment_history& under);

  // audit_calls.cpp

  /// Null if the record must not run at all.
  call_history* call_started(assignment_history& under, std::int64_t offset, std::stop_token stop,
                             std::function<bool()> abandoned);
  /// A batch goes on to a later record of a lane. That is no new call, so only its order is checked.
  call_history* call_continued(const call_history& first, std::int64_t offset);
  /// Whether some owner may have dead-lettered or postponed the record, and gone on with its lane.
  [[nodiscard]] bool may_have_been_set_aside(const partition_log& log, std::int64_t offset) const;
  /// An exception counts as `retry`.
  void call_ended(call_history& ended, outcome::kind answer, std::int64_t output_bytes);

  // audit_parking.cpp

  /// The call that has just ended has asked for its retry after `wait`.
  void retry_put_off(const call_history& ended, milliseconds wait);

  // audit_outputs.cpp

  /// A record that Troupe writes has reached the producer. Returns what to call when it is acknowledged.
  [[nodiscard]] std::function<void()> record_released(const output& record, bool stored);
  /// The record that a dead letter or a copy was made of.
  [[nodiscard]] record_history& source_of(const output& copy);
  /// The output has reached the producer or the sink.
  void output_released(const call_history& origin);
  void output_stored(call_history& origin, destination where);
  void output_acknowledged(call_history& origin, destination where);

  // audit_processes.cpp

  process_history& process_started(std::string name);
  /// The group gave it an assignment, or took a commit that it sent at `time`.
  static void membership_proven(process_history& member, time_point time);
  /// Its actors have no message left, so all that is due "at once" must have happened.
  void process_rests(process_history& resting);
  static void process_died(process_history& dead);

  // audit_quarantine.cpp

  /// The brokers have just taken a commit of this assignment.
  void commit_stored(assignment_history& under);
  /// The sink is given an item of this call.
  void write_started(const call_history& origin);
  /// The call ends its process.
  void killer_struck(const call_history& call);

 private:
  /// The assignment must run this record, after those of its lane that it knows.
  record_history& expect(assignment_history& under, const input& record);
  void expect_parked(assignment_history& under);
  void inherit_wait(assignment_history& under, record_history& record);
  static void allow_parking(assignment_history& under, std::size_t lane);
  void check_claimed_waits(const assignment_history& under, const core::progress& claim);
  void check_waits_are_stored(const assignment_history& under);
  void dead_letter_released(const assignment_history& under, const record_history& record);
  void dead_letter_acknowledged(assignment_history& under, record_history& record);
  void copy_released(const assignment_history& under, const record_history& record, std::size_t tier);
  void copy_acknowledged(assignment_history& under, record_history& record);
  /// A dead letter of the class `troupe::quarantine` has reached the producer.
  void verdict_released(const assignment_history& under, record_history& record);
  record_history* record_to_run(assignment_history& under, std::int64_t offset);
  call_history* begin_call(assignment_history& under, record_history& record, std::stop_token stop,
                           std::function<bool()> abandoned);
  void check_lane_order(const assignment_history& under, const record_history& record);
  void check_overlap(const assignment_history& under, const record_history& record);
  void check_claimed_records(assignment_history& under, const core::progress& claim);
  void check_claimed_record(const assignment_history& under, record_history& record, const core::progress& claim);
  void check_resting_assignment(assignment_history& under);
  void check_evidence_for_call(const assignment_history& under, const record_history& record);
  void check_claimed_evidence(const assignment_history& under, const core::evidence& claim);
  void check_verdicts_last(const assignment_history& under);
  void check_proof(const assignment_history& under, const core::evidence& before);
  /// Whether enough owners have ended uncleanly while the record was marked as running alone.
  [[nodiscard]] bool is_convicted(const assignment_history& under, const record_history& record) const;
  [[nodiscard]] int unclean_ends_at(const partition_log& log, std::int64_t offset) const;
  [[nodiscard]] bool nothing_excuses_repeats() const {
    return world_.plan.gentle && deaths_ == 0 && !world_.plan.exactly_once;
  }
  /// Whether records finish before their outputs reach a producer, which is the first that the auditor sees of some.
  [[nodiscard]] bool holds_outputs_back(const assignment_history& under) const {
    return world_.plan.tuning.transactions || under.shape.keeps_outside_kafka();
  }
  /// Makes `change` to a record, and stops counting it as held if that completes it.
  static void update(assignment_history& under, record_history& record, bool& change);
  /// Whether the handler's answers so far could have sent the record to the dead-letter topic, or to the next tier.
  [[nodiscard]] static bool may_be_exhausted(const assignment_history& under, const record_history& record);
  [[nodiscard]] static bool may_be_postponed(const assignment_history& under, const record_history& record);

  world& world_;
  std::deque<process_history> processes_;
  std::deque<assignment_history> assignments_;
  std::deque<call_history> calls_;
  std::set<const input*> ever_done_;
  std::map<const partition_log*, std::map<std::int64_t, int>> stored_kills_;
  std::uint64_t writes_ = 0;
  std::set<const input*> killers_;  // Those that have struck.
  std::size_t deaths_ = 0;          // By them.
};

/// The least that the budget charges for a record.
core::load least_cost(const input& record);

/// The oldest record that should be committed by now and is not, or a position that is not. Records that wait for the
/// scenario's obstacles are left out while those stand, and so are lanes that a convicted record holds.
std::optional<std::string> first_uncommitted(const world& all, const broker& logs);

}  // namespace troupe::seeded
