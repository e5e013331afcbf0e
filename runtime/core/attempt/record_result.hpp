// How the attempts of a hand-off ended.
#pragma once

#include <memory>
#include <vector>

#include "core/attempt/attempt.hpp"
#include "core/attempt/proof.hpp"
#include "core/mailbox/slot.hpp"

namespace troupe::core {

/// One record of a hand-off, and how its attempt ended.
struct record_result {
  slot which;
  int number;                         ///< Which attempt it is, from 1.
  int failures;                       ///< The attempts that it has used since it was fetched.
  bool has_waited;                    ///< It has been `unavailable` since then.
  core::proof proof;                  ///< The dispatcher adds to it.
  std::unique_ptr<attempt> result{};  ///< Null means done, with nothing to write but `made`.
  sole_effect made{};

  /// The same record, before its attempt.
  [[nodiscard]] record_result unanswered() const { return {which, number, failures, has_waited, proof}; }
  /// The same record with this result.
  [[nodiscard]] record_result with(attempt end) const {
    return {which, number, failures, has_waited, proof, std::make_unique<attempt>(std::move(end))};
  }
};
/// What became of some records of a hand-off, in its order.
struct handoff_report {
  std::vector<record_result> ended{};
  std::vector<slot> unrun{};
};

}  // namespace troupe::core
