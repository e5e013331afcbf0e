// A whole consumer and its cluster, on one thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "observe/log/log_filter.hpp"
#include "observe/status/status_store.hpp"
#include "testing/cluster/fake_database.hpp"
#include "testing/cluster/fake_disk.hpp"
#include "testing/fake_poller.hpp"

namespace troupe::testing {

/// What the harness and the actors' tests drive. Its public fields are the faults to inject and the results to check.
class world {
 public:
  /// With a seed, actors take their turns at random.
  explicit world(supervision_tree& tree, std::optional<std::uint64_t> seed = std::nullopt);

  /// The running consumer's poller. The first call starts the consumer, and throws `settings_error` for a bad tree.
  fake_poller& poller();

  void use_transactions();
  /// A database that lasts as long as the world, on its clock.
  fake_database& add_database();

  /// Runs until `done`, for at most `limit`. Returns `done`.
  bool run_until(const std::function<bool()>& done, std::chrono::milliseconds limit = std::chrono::minutes{10});
  void advance(std::chrono::milliseconds time);
  /// Runs until every routed partition is committed to its end and no timer is due, or the consumer stops.
  bool settle(std::chrono::milliseconds limit = std::chrono::minutes{10});
  /// Revokes all, runs until that is done, and gives them back.
  void rebalance();
  /// Replaces the consumer with a new one, at once.
  void crash();
  void stop();
  void steer(detail::route_command order);

  [[nodiscard]] snapshot read_status() const;

  /// The plan of the running consumer, which this starts as `poller` does.
  [[nodiscard]] const core::consumer_plan& plan();
  /// The time of day on the virtual clock.
  [[nodiscard]] timestamp time_of_day() const {
    return std::chrono::floor<std::chrono::milliseconds>(scheduler.wall_time());
  }

  std::string group = "test";
  std::string group_alias;   ///< Empty if there is none.
  bool from_latest = false;  ///< As `auto.offset.reset=latest`.
  core::tuning tuning;
  fake_cluster cluster{[this] { return time_of_day(); }};
  fake_disk disk;
  std::deque<fake_database> databases;
  virtual_scheduler scheduler;  ///< After the stores, which its actors have open.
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
  [[nodiscard]] bool is_idle() const;
  // In the past while a partition with timers is not running, or is posting some.
  [[nodiscard]] timestamp first_timer() const;

  supervision_tree& tree_;
  core::message_sender actors_;
  core::plan_ptr plan_;
  std::optional<fake_poller> poller_;
  std::unique_ptr<observe::status_store> statuses_;
  observe::log_filter log_filter_;
};

}  // namespace troupe::testing
