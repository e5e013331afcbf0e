// One record's HTTP request.
#pragma once

#include <curl/curl.h>

#include <chrono>
#include <memory>
#include <string>
#include <troupe/completion.hpp>
#include <vector>

namespace webhooks {

/// Where records go.
struct endpoint {
  std::string url;
  std::vector<std::string> headers{};  ///< Each as `Name: value`.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
};

/// POSTs a record's value, or sends DELETE for a tombstone.
class delivery {
 public:
  delivery(const endpoint& to, troupe::completion pending);

  [[nodiscard]] CURL* request() const { return request_.get(); }
  [[nodiscard]] bool unwanted() const { return pending_.context().stop_token().stop_requested(); }
  /// Finishes the record by how its transfer ended.
  void finish(CURLcode result) const;

 private:
  void add_header(const std::string& line);

  troupe::completion pending_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> request_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace webhooks
