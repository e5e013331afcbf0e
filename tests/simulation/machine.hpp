// Where one process runs: its actors' scheduler, its timers and its link to the brokers.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "simulation/world.hpp"
#include "testing/virtual_scheduler.hpp"

namespace troupe::seeded {

class machine {
 public:
  using action = std::function<void()>;

  /// What runs beside the actors. Each takes its actions in order, and takes turns with the actors at random.
  enum class worker : std::uint8_t { poller, producer, threads };

  explicit machine(world& all);

  /// Does nothing once the process is dead.
  void after(core::duration wait, worker who, action what);

  /// Each direction keeps its order. A link that is cut holds everything back until it is mended.
  void to_brokers(action what);
  void from_brokers(action what);
  /// Has `who` do `what` now, or once the link is mended.
  void when_linked(worker who, action what);

  /// As SIGSTOP does.
  void pause(core::duration time);
  void cut_link(core::duration time);

  [[nodiscard]] bool runs() const { return !dead && world_.now() >= paused_until_; }
  [[nodiscard]] bool linked() const { return !cut_; }
  /// When it next has something to do, if it has no mail.
  [[nodiscard]] time_point next_wake() const;

  testing::virtual_scheduler scheduler;
  const core::message_sender actors;
  bool dead = false;

 private:
  [[nodiscard]] core::duration transit(time_point& last_arrival);

  world& world_;
  time_point paused_until_{};
  bool cut_ = false;
  std::vector<action> held_back_;
  time_point last_arrival_there_{};
  time_point last_arrival_here_{};
};

}  // namespace troupe::seeded
