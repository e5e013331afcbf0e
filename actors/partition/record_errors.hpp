// Why a partition's oldest records are unfinished.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "actors/partition/partition_context.hpp"

namespace troupe::core {

/// Keeps the latest error of each of the oldest few records that have one, and logs errors.
class record_errors {
 public:
  explicit record_errors(const partition_context& own) : own_{own} {}

  void note(slot which, std::string why);
  /// Adds the record's place. Each `kind` has an allowance of its own, so that a common one does not hide a rare one.
  void log(slot which, log_line line, turn& t) const;
  /// Does both.
  void report(slot which, log_line line, turn& t);

  /// The error of the oldest that is still unfinished, after its place; or empty.
  [[nodiscard]] std::string oldest();
  /// The error of the record at `offset`, or empty.
  [[nodiscard]] std::string of(std::int64_t offset) const;

 private:
  struct entry {
    slot record;
    std::string why;
  };

  void forget_finished();

  const partition_context& own_;
  std::map<std::int64_t, entry> by_offset_;
};

}  // namespace troupe::core
