// What a rewind or a handover must not forget about a record.
#pragma once

#include <optional>

#include "core/attempt/attempt.hpp"
#include "core/attempt/proof.hpp"
#include "core/base/time.hpp"
#include "core/offsets/parking.hpp"

namespace troupe::core {

/// How many attempts it has used, when its next is due, and the evidence against it.
struct past_attempts {
  int used = 0;
  std::optional<time_point> due{};
  core::proof proof{};
  std::optional<failure> refusal{};  ///< Why a broker has refused one of its outputs.
  wait_reason reason = wait_reason::retry;
  std::optional<std::uint64_t> lane{};  ///< If that is known.
};

}  // namespace troupe::core
