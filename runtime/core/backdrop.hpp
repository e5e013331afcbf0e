// What all calls on one assignment's records share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/blueprint.hpp"

namespace troupe::core {

class partition_state;

/// It never changes, and lasts as long as the last call or completion.
struct backdrop {
  blueprint_ptr plan;
  const route_plan& route;
  std::optional<std::uint32_t> topic_id;   ///< Nothing in a retry topic, whose records are copies.
  std::shared_ptr<partition_state> state;  ///< Null unless the route has state.
};

using backdrop_ptr = std::shared_ptr<const backdrop>;

}  // namespace troupe::core
