// The requests under /controls.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <troupe/route_control.hpp>

#include "observe/http/http_server.hpp"
#include "observe/log/log_writer.hpp"
#include "observe/status/status_store.hpp"

namespace troupe::observe {

/// Checks the token and the parameters, passes the command on, and logs it.
class control_endpoints {
 public:
  /// Carries a command out, or throws `std::invalid_argument`.
  using steering = std::function<void(detail::route_command)>;

  /// With no token, the controls are off.
  control_endpoints(std::string token, steering steer, std::shared_ptr<const status_store> statuses,
                    std::shared_ptr<log_writer> log)
      : token_{std::move(token)}, steer_{std::move(steer)}, statuses_{std::move(statuses)}, log_{std::move(log)} {}

  [[nodiscard]] bool is_open() const { return !token_.empty(); }
  /// `verb` is the last part of the path.
  [[nodiscard]] http_response answer(std::string_view verb, const http_request& request) const;

 private:
  [[nodiscard]] bool has_token(const http_request& request) const;

  std::string token_;
  steering steer_;
  std::shared_ptr<const status_store> statuses_;
  std::shared_ptr<log_writer> log_;
};

}  // namespace troupe::observe
