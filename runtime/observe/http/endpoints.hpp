// What a consumer answers over HTTP.
#pragma once

#include <memory>
#include <string>

#include "observe/http/control_endpoints.hpp"
#include "observe/http/http_server.hpp"
#include "observe/log/log_writer.hpp"
#include "observe/status/status_store.hpp"

namespace troupe::observe {

/// A handler for an `http_server`. It reads only the status store, so it answers even when the actors do not.
class endpoints {
 public:
  endpoints(std::shared_ptr<const status_store> statuses, std::shared_ptr<log_writer> log, control_endpoints controls)
      : statuses_{std::move(statuses)}, log_{std::move(log)}, controls_{std::move(controls)} {}

  http_response operator()(const http_request& request);

 private:
  // A document that takes long to make. However many clients ask, making it takes only a part of the thread's time.
  struct cached {
    std::shared_ptr<const std::string> text;
    core::time_point fresh_until{};
  };

  [[nodiscard]] http_response route(const http_request& request);
  [[nodiscard]] http_response get(const std::string& path);
  std::shared_ptr<const std::string> render(cached& last, const std::function<std::string(const snapshot&)>& write);

  std::shared_ptr<const status_store> statuses_;
  std::shared_ptr<log_writer> log_;
  control_endpoints controls_;
  cached metrics_;
  cached status_;
};

}  // namespace troupe::observe
