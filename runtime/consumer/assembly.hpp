// Wires the actors to Kafka, to threads and to the audience.
#pragma once

#include <memory>
#include <optional>

#include "consumer/audience.hpp"
#include "consumer/job_runner.hpp"
#include "caf/stage.hpp"
#include "config/resolve.hpp"
#include "core/plan/blueprint.hpp"
#include "kafka/consumer/end_scout.hpp"
#include "kafka/consumer/poller.hpp"
#include "kafka/producer/producer.hpp"

namespace troupe::actors {

/// A running consumer. Destroy it once the actors have ended; that leaves the group, and can block.
class assembly {
 public:
  /// Gives `plan` its ways to the world outside the actors, and starts everything. Throws `std::runtime_error` if
  /// librdkafka refuses the settings.
  assembly(const config::resolved& config, const std::shared_ptr<core::blueprint>& plan,
           const std::shared_ptr<observe::journal>& log, std::shared_ptr<audience> watchers);

 private:
  std::shared_ptr<job_runner> jobs_;  // First, since it counts the threads that are left for all the others.
  std::unique_ptr<stage> stage_;
  core::post_office actors_;
  std::shared_ptr<audience> audience_;
  kafka::end_scout end_scout_;  // It ends after the poller, so that it never delays the leave.
  kafka::producer producer_;
  kafka::poller poller_;
  std::unique_ptr<stage> open_stage_;  // `stage_` once it has actors, so that it ends before the ports that they use.
};

}  // namespace troupe::actors
