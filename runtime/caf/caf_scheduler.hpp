// Runs actors as CAF actors.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>

#include "core/actor/actor.hpp"
#include "core/messages/ports.hpp"

namespace troupe::runtime {

/// An actor system. Every actor gets a CAF actor of its own, which passes it events and
/// carries out what it decides.
class caf_scheduler {
 public:
  /// Takes the messages to one port. It runs on any of the scheduler's threads, so it must not block.
  using port = std::function<void(const core::message&)>;

  explicit caf_scheduler(std::size_t threads = 1);
  caf_scheduler(const caf_scheduler&) = delete;
  caf_scheduler& operator=(const caf_scheduler&) = delete;
  caf_scheduler(caf_scheduler&&) = delete;
  caf_scheduler& operator=(caf_scheduler&&) = delete;
  /// Blocks until every actor has exited.
  ~caf_scheduler();

  /// How other threads reach the actors. It may outlive the scheduler.
  [[nodiscard]] core::message_sender message_sender() const;

  /// Starts the first actor, once. `ports` must work until the scheduler is destroyed.
  void open(std::map<core::actor_id, port> ports, core::actor_id id, std::unique_ptr<core::actor> first);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::runtime
