// The requests that need the token: those under /controls and /entities.
#pragma once

#include <functional>
#include <memory>
#include <optional>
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
  /// Gives the query of an entity by type and id, or throws `std::invalid_argument`. That may block, and throw.
  using querying = std::function<std::function<query_result<std::string>()>(const std::string&, const std::string&)>;
  /// Gives the job that passes a client's command to the whole group, or throws `std::invalid_argument`. With no
  /// command it only creates the control topic. The job may block, and throw.
  using group_steering =
      std::function<std::function<void()>(const std::optional<detail::route_command>&, const std::string& client)>;

  /// With no token, the controls are off.
  control_endpoints(std::string token, steering steer, group_steering steer_group, querying query,
                    std::shared_ptr<const status_store> statuses, std::shared_ptr<log_writer> log)
      : token_{std::move(token)},
        steer_{std::move(steer)},
        steer_group_{std::move(steer_group)},
        query_{std::move(query)},
        statuses_{std::move(statuses)},
        log_{std::move(log)} {}

  [[nodiscard]] bool is_open() const { return !token_.empty(); }
  /// `verb` is the last part of the path.
  [[nodiscard]] http_response answer(std::string_view verb, const http_request& request) const;
  /// `type` is the last part of the path.
  [[nodiscard]] http_response query(std::string_view type, const http_request& request) const;

 private:
  [[nodiscard]] std::optional<http_response> refusal_of(const http_request& request) const;
  [[nodiscard]] http_response answer_for_group(const std::optional<detail::route_command>& order,
                                               const http_request& request) const;
  [[nodiscard]] bool has_token(const http_request& request) const;

  std::string token_;
  steering steer_;
  group_steering steer_group_;
  querying query_;
  std::shared_ptr<const status_store> statuses_;
  std::shared_ptr<log_writer> log_;
};

}  // namespace troupe::observe
