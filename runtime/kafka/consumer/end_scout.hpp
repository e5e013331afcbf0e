// Asks the brokers where the logs end.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "core/messages/news.hpp"
#include "kafka/client/properties.hpp"
#include "workers/inbox.hpp"

namespace troupe::kafka {

/// librdkafka learns a log's end only from a fetch, so not while a partition is paused or backed up, when lag matters
/// most. This asks once a second, on a thread and with a client of its own, so that it holds no fetch or rebalance up.
/// It connects only once there is something to ask for.
class end_scout {
 public:
  /// Both functions are called on its thread.
  end_scout(properties consumer_settings, std::function<std::vector<topic_partition>()> wanted,
            std::function<void(core::ends_read)> tell);
  end_scout(const end_scout&) = delete;
  end_scout& operator=(const end_scout&) = delete;
  end_scout(end_scout&&) = delete;
  end_scout& operator=(end_scout&&) = delete;
  /// Waits for the request that is out, if any.
  ~end_scout();

 private:
  void run();

  properties settings_;
  std::function<std::vector<topic_partition>()> wanted_;
  std::function<void(core::ends_read)> tell_;
  std::atomic<bool> leaving_{false};
  workers::inbox<bool> bell_;
  std::thread thread_;
};

}  // namespace troupe::kafka
