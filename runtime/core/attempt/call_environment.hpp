// What all calls on one assignment's records share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/formats/dead_letter.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

class partition_state;

/// It never changes, and lasts as long as the last call or completion.
struct call_environment {
  plan_ptr plan;
  const route_plan& route;
  std::optional<std::uint32_t> topic_id;   ///< Nothing in a retry topic, whose records are copies.
  std::shared_ptr<partition_state> state;  ///< Null unless the route has state.

  /// For an output that was saved with the state of a partition of `topic`, and that no broker takes.
  [[nodiscard]] output dead_letter_for(output refused, const std::string& topic, const failure& why) const {
    const std::string source = plan->tier_of(topic).value_or(retry_tier{topic}).source;
    return make_dead_letter(std::move(refused), dead_letter_topic(source, route.options()), {plan->group, why, 1});
  }
};

using environment_ptr = std::shared_ptr<const call_environment>;

}  // namespace troupe::core
