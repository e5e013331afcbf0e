// What a partition does with a record whose attempt has failed, or that must not run.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "actors/partition/copy_writer.hpp"
#include "actors/partition/drain.hpp"
#include "actors/partition/quarantine.hpp"
#include "actors/partition/rewind.hpp"

namespace troupe::core {

/// A failure that uses an attempt goes to `decide_retry`, and this carries the decision out: the record waits for its
/// next attempt, is copied to a retry topic, is dead-lettered, stops the consumer, or holds its lane, which is the
/// later records with its key. A record whose dependency is down, or that did not run, just runs again. The dispatcher
/// has told those apart already, in dispatcher_results.cpp.
class failure_handler {
 public:
  /// The other parts of its partition.
  struct parts {
    partition_context& own;
    record_errors& errors;
    copy_writer& copies;
    core::rewind& rewind;
    core::quarantine& quarantine;
    const core::drain& drain;
  };

  explicit failure_handler(parts given) : with_{given}, records_{given.own.records} {}

  /// For any result but a success.
  void handle(const record_result& record, turn& t);
  /// For a retry partition that shares its source's state or handler: the copy must not run if that is the wrong one.
  void check_copy(const record_data& copy);
  /// Gives up the records that must not run, and those that an operator has discarded, when their turn has come.
  void advance(turn& t);

  /// Whether an operator may send this record to dead letters.
  [[nodiscard]] bool can_discard(slot which, std::int64_t offset) const;
  /// It does, once the record's call has ended.
  void discard(slot which, std::int64_t offset, turn& t);
  /// What a discard waits for, or empty.
  [[nodiscard]] std::string problem() const;
  [[nodiscard]] std::uint64_t retries() const { return retries_; }

 private:
  struct discarded {
    slot record;
    bool was_running;
  };

  void wait(const record_result& record, turn& t);
  void use_attempt(const record_result& record, turn& t);
  void try_again(const record_result& record, std::chrono::milliseconds after, log_line why, turn& t);
  void remember(slot which, std::optional<time_point> due);
  void hold_lane(slot which, const failure& why, time_point until, turn& t);
  void stop_at(slot which, const failure& why, turn& t);
  // For a record that must not reach a handler.
  void handle_barred(slot which, turn& t);
  void handle_killer(slot which, turn& t);
  [[nodiscard]] std::optional<given_up> fault_in_copy(const record_data& copy, slot which) const;
  [[nodiscard]] bool ends_discard(std::int64_t offset, discarded order, turn& t);
  void refuse_discard(std::int64_t offset, turn& t) const;

  parts with_;
  mailbox& records_;
  std::map<std::int64_t, discarded> discarding_;  // By offset.
  std::uint64_t retries_ = 0;
};

}  // namespace troupe::core
