// Runs roles as CAF actors.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/messages/ports.hpp"
#include "core/actor/role.hpp"

namespace troupe::actors {

/// An actor system with one scheduler thread. Every role gets a CAF actor of its own, which passes it events and
/// carries out what it decides.
class stage {
 public:
  /// Takes the letters to one port. It runs on the scheduler, so it must not block.
  using port = std::function<void(const core::letter&)>;

  stage();
  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;
  stage(stage&&) = delete;
  stage& operator=(stage&&) = delete;
  /// Blocks until every actor has exited.
  ~stage();

  /// How other threads reach the actors. It may outlive the stage.
  [[nodiscard]] core::post_office post_office() const;

  /// Starts the first actor, once. `ports` must work until the stage is destroyed.
  void open(std::map<core::actor_id, port> ports, core::actor_id id, std::unique_ptr<core::role> first);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::actors
