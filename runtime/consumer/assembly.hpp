// Wires the actors to Kafka, to threads and to the monitor.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "caf/caf_scheduler.hpp"
#include "config/resolve.hpp"
#include "consumer/bounded_run.hpp"
#include "consumer/job_runner.hpp"
#include "consumer/monitor.hpp"
#include "core/plan/plan.hpp"
#include "kafka/consumer/log_end_watcher.hpp"
#include "kafka/consumer/poller.hpp"
#include "kafka/producer/producer.hpp"
#include "kafka/steering/control_follower.hpp"
#include "kafka/table/table_reader.hpp"
#include "workers/heap_trimmer.hpp"

namespace troupe::runtime {

/// A running consumer. Destroy it once the actors have ended; that leaves the group, and can block.
class assembly {
 public:
  /// Gives `plan` its ways to the world outside the actors, and starts everything. Throws `std::runtime_error` if
  /// librdkafka refuses the settings.
  assembly(const config::resolved& config, const std::shared_ptr<core::consumer_plan>& plan,
           const std::shared_ptr<observe::log_writer>& log, std::shared_ptr<monitor> watchers);
  assembly(const assembly&) = delete;
  assembly& operator=(const assembly&) = delete;
  assembly(assembly&&) = delete;
  assembly& operator=(assembly&&) = delete;
  ~assembly();

 private:
  std::shared_ptr<job_runner> jobs_;  // First, since it counts the threads that are left for all the others.
  std::unique_ptr<caf_scheduler> scheduler_;
  core::message_sender actors_;
  std::shared_ptr<monitor> monitor_;
  workers::heap_trimmer trimmer_;
  kafka::log_end_watcher log_ends_;                  // It ends after the poller, so that it never delays the leave.
  std::list<kafka::table_reader> tables_;            // Likewise.
  std::optional<kafka::control_follower> steering_;  // Likewise.
  std::optional<bounded_run> bounds_;                // Likewise.
  kafka::producer producer_;
  kafka::poller poller_;
  std::unique_ptr<caf_scheduler>
      running_scheduler_;  // `scheduler_` once it has actors, so that it ends before the ports that they use.
};

}  // namespace troupe::runtime
