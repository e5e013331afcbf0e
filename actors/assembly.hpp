// Wires the actors to Kafka, to threads and to the audience.
#pragma once

#include <memory>
#include <optional>

#include "actors/audience.hpp"
#include "actors/stage.hpp"
#include "config/resolve.hpp"
#include "core/blueprint.hpp"
#include "kafka/end_scout.hpp"
#include "kafka/poller.hpp"
#include "kafka/producer.hpp"
#include "workers/errands.hpp"
#include "workers/thread_pool.hpp"

namespace troupe::actors {

/// A running consumer. Destroy it once the actors have ended; that leaves the group, and can block.
class assembly {
 public:
  /// Gives `plan` its post office and its changelogs, and starts everything. Throws `std::runtime_error` if librdkafka
  /// refuses the settings.
  assembly(const config::resolved& config, const std::shared_ptr<core::blueprint>& plan,
           const std::shared_ptr<observe::journal>& log, std::shared_ptr<audience> watchers);

 private:
  void run(core::job work);

  std::unique_ptr<stage> stage_;
  core::post_office actors_;
  std::shared_ptr<audience> audience_;
  // Jobs that no actor waits for, such as closing a store, must not meet the process's exit.
  workers::errands errands_;
  workers::thread_pool threads_;
  kafka::end_scout end_scout_;  // It ends after the poller, so that it never delays the leave.
  kafka::producer producer_;
  kafka::producer unbatched_producer_;
  kafka::poller poller_;
  std::unique_ptr<stage> open_stage_;  // `stage_` once it has actors, so that it ends before the ports that they use.
};

}  // namespace troupe::actors
