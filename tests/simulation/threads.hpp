// A process's thread pool, in virtual time.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <stop_token>

#include "simulation/fiber.hpp"
#include "simulation/machine.hpp"

namespace troupe::seeded {

/// Serves `ports::threads`. Each job has a fiber, so calls overlap and end in any order.
class threads {
 public:
  threads(world& all, machine& host) : world_{all}, machine_{host} {}

  void take(core::job work);

  /// For the running job: waits for `time`, or until `stop` is requested or the process is dead.
  void sleep(core::duration time, const std::stop_token& stop = {});
  /// The actor whose job is running.
  [[nodiscard]] core::actor_id employer() const { return jobs_.at(current_).employer; }

  /// Lets the jobs of a dead process run out, which frees what their stacks hold.
  void unwind();

 private:
  struct running_job {
    std::unique_ptr<fiber> stack;
    core::actor_id employer;
    std::uint64_t sleeps = 0;
  };

  void start(const core::job& work);
  void wake(std::uint64_t job, std::uint64_t sleep);
  void retire_if_done(std::uint64_t job);
  [[nodiscard]] core::duration latency();

  world& world_;
  machine& machine_;
  std::map<std::uint64_t, running_job> jobs_;
  std::uint64_t started_ = 0;
  std::uint64_t current_ = 0;
};

}  // namespace troupe::seeded
