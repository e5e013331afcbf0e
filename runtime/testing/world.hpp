// A whole consumer and its broker, on one thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "observe/log/log_filter.hpp"
#include "observe/status/status_store.hpp"
#include "testing/memory_poller.hpp"

namespace troupe::testing {

/// What the harness and the simulation drive. Its public fields are the faults to inject and the results to check.
class world {
 public:
  /// With a seed, actors take their turns at random.
  explicit world(supervision_tree& tree, std::optional<std::uint64_t> seed = std::nullopt);

  /// The running consumer's poller. The first call starts the consumer, and throws `settings_error` for a bad tree.
  memory_poller& poller();

  void use_transactions();

  /// Runs until `done`, for at most `limit`. Returns `done`.
  bool run_until(const std::function<bool()>& done, std::chrono::milliseconds limit = std::chrono::minutes{10});
  void advance(std::chrono::milliseconds time);
  /// Runs until every routed partition is committed to its end, or the consumer stops.
  bool settle(std::chrono::milliseconds limit = std::chrono::minutes{10});
  /// Revokes all, runs until that is done, and gives them back.
  void rebalance();
  /// Replaces the consumer with a new one, at once.
  void crash();
  void stop();
  void steer(detail::route_command order);

  [[nodiscard]] snapshot read_status() const;

  core::tuning tuning;
  memory_broker broker;
  virtual_scheduler scheduler;
  std::set<std::string> refused_topics;
  /// How long each write's acknowledgement takes.
  std::function<core::duration(const output&)> write_latency;
  /// How long each job waits for its thread, and then its answer for the actor.
  std::function<core::duration()> thread_latency;

  std::vector<std::string> logs;
  std::vector<core::ownership_changed> ownership;
  std::optional<core::consumer_ended> ended;
  int drops = 0;  ///< How often the producer was told to drop what it had not sent.

 private:
  void start();
  void produce(const core::produce_order& order);
  void prepare(const core::prepare_topic& request);
  void run(const core::job& work);
  void observe(core::monitor_message message);
  [[nodiscard]] observe::moment now() const;
  [[nodiscard]] bool all_committed() const;

  supervision_tree& tree_;
  core::message_sender actors_;
  core::plan_ptr plan_;
  std::optional<memory_poller> poller_;
  std::unique_ptr<observe::status_store> statuses_;
  observe::log_filter log_filter_;
};

}  // namespace troupe::testing
