// Asks the brokers where the logs end.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "core/messages/status_updates.hpp"
#include "kafka/client/properties.hpp"
#include "workers/message_queue.hpp"

namespace troupe::kafka {

/// librdkafka learns a log's end only from a fetch, so not while a partition is paused or backed up, when lag matters
/// most. This asks once a second, on a thread and with a client of its own, so that it holds no fetch or rebalance up.
/// It connects only once there is something to ask for.
class log_end_watcher {
 public:
  /// Both functions are called on its thread.
  log_end_watcher(properties consumer_settings, std::function<std::vector<topic_partition>()> wanted,
                  std::function<void(core::ends_read)> tell);
  log_end_watcher(const log_end_watcher&) = delete;
  log_end_watcher& operator=(const log_end_watcher&) = delete;
  log_end_watcher(log_end_watcher&&) = delete;
  log_end_watcher& operator=(log_end_watcher&&) = delete;
  /// Waits for the request that is out, if any.
  ~log_end_watcher();

 private:
  void run();

  properties settings_;
  std::function<std::vector<topic_partition>()> wanted_;
  std::function<void(core::ends_read)> tell_;
  std::atomic<bool> leaving_{false};
  workers::message_queue<bool> bell_;
  std::thread thread_;
};

}  // namespace troupe::kafka
