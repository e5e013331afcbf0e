// How to start an inbox's keeper, and the messages that it takes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/attempt/attempt.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Kafka has the outputs that the inbox keeps under these ids.
struct outboxes_delivered {
  std::vector<std::string> ids;
};
/// From the keeper's thread.
struct inbox_tidied {
  bool more_to_prune = false;
  std::optional<failure> error{};
  std::vector<std::string> left{};  ///< The outboxes that it could not delete.
};

struct keeper_message : std::variant<outboxes_delivered, inbox_tidied> {
  using variant::variant;
};

/// It must have the route's `keeper` address.
std::unique_ptr<actor> make_inbox_keeper(plan_ptr plan, const route_plan& route);

}  // namespace troupe::core
