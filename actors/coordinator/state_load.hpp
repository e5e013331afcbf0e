// One try at making a partition's state ready for its records.
#pragma once

#include <optional>
#include <stop_token>

#include "actors/coordinator/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// It blocks, and shares nothing with the actor that made it.
struct state_load {
  plan_ptr plan;
  assignment given;
  std::optional<progress> committed;  ///< What Kafka has for the partition, before any truncation.
  loaded_state shared{};              ///< For a retry partition: its source's.

  /// Throws, with the ways on, rather than give state that is partial or has counted records which would run again.
  [[nodiscard]] loaded_state run(timestamp now, const std::stop_token& stop) const;
};

}  // namespace troupe::core
