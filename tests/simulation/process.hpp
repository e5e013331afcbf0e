// One consumer process: the real actors, with simulated ports.
#pragma once

#include <string>

#include "core/plan/plan.hpp"
#include "simulation/application.hpp"
#include "simulation/poller.hpp"
#include "simulation/producer.hpp"

namespace troupe::seeded {

/// It starts when it is made. It must outlive the run's events, which refer to it even when it is dead.
class process {
 public:
  process(const surroundings& outside, int seat, const std::string& name);
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  process(process&&) = delete;
  process& operator=(process&&) = delete;
  ~process();

  /// Takes one step, if it has one to take at this time.
  bool step();
  /// Has the auditor check it, once it has no step left.
  void rest();
  /// The clock has moved.
  void wake();
  [[nodiscard]] time_point next_wake() const { return machine_.next_wake(); }

  void kill();
  void shut_down();
  void pause(core::duration time);
  void cut_link(core::duration time);
  /// Ends one of its actors, as a bug in Troupe would.
  void break_an_actor();

  [[nodiscard]] bool dead() const { return machine_.dead; }
  [[nodiscard]] poller& client() { return poller_; }

 private:
  [[nodiscard]] core::plan_ptr make_plan(testing::fake_cluster& cluster);
  [[nodiscard]] bool has_own_actors() const;
  void observe(const core::monitor_message& message);
  void observe_failure(const std::string& supervisor, const std::string& why);
  void expect_end();
  void exit();
  void vanish();

  world& world_;
  auditor& audit_;
  process_history& history_;
  machine machine_;
  threads threads_;
  application app_;
  core::plan_ptr plan_;
  poller poller_;
  producer producer_;
  bool sink_escalated_ = false;
  bool ended_ = false;
};

}  // namespace troupe::seeded
