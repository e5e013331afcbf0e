// An async handler: many HTTP requests at once, on one thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "samples/webhooks/delivery.hpp"

namespace webhooks {

/// Destroying it cancels its requests, and Troupe runs their records again.
class courier {
 public:
  explicit courier(endpoint to);

  /// Starts the record's request, and returns at once.
  void handle(const troupe::record& event, troupe::completion pending);

 private:
  using transfers = std::map<CURL*, delivery>;

  void run(const std::stop_token& stop);
  void start_queued(transfers& active);
  void finish_ended(transfers& active);

  endpoint to_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::mutex mutex_;
  std::vector<delivery> queued_;
  std::jthread thread_;
};

}  // namespace webhooks
