// The actor that stands in for a partition until its state is loaded.
#pragma once

#include <stop_token>

#include "actors/coordinator/state_load.hpp"

namespace troupe::core {

/// Opens the store and brings it up to date on a thread, as often as it takes. Then it tells the coordinator and exits.
/// Told to stop, it exits at once.
class state_loader final : public actor {
 public:
  explicit state_loader(state_load load) : load_{std::move(load)} {}

  [[nodiscard]] time_point next_wake() const override { return next_try_; }

 private:
  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void on_end(turn& t) override;
  void advance(turn& t) override;

  void publish(std::string why, turn& t) const;

  state_load load_;
  std::stop_source stop_;
  time_point next_try_{};
  int failures_ = 0;
  time_point failing_since_ = never;
};

}  // namespace troupe::core
