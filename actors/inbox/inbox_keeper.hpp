// The actor that tidies one route's inbox.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/inbox/messages.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// Deletes outboxes that Kafka has, and ids that are past their retention, on a connection of its own. Nothing waits
/// for it: an outbox that it misses can only be emitted again, and goes with its id.
class inbox_keeper final : public actor {
 public:
  inbox_keeper(plan_ptr plan, const route_plan& route) : plan_{std::move(plan)}, route_{route} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  void on_stop(const stop_order& order, turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void on(outboxes_delivered delivered, turn& t);
  void on(inbox_tidied tidied, turn& t);

  plan_ptr plan_;
  const route_plan& route_;
  std::shared_ptr<std::unique_ptr<inbox_store>> store_ = std::make_shared<std::unique_ptr<inbox_store>>();
  std::vector<std::string> delivered_;
  bool busy_ = false;
  time_point next_chore_{};
  time_point next_pruning_{};
  time_point stop_by_ = never;
};

}  // namespace troupe::core
