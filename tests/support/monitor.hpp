// Reads a consumer's HTTP endpoints, as an operator's tools do.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "support/scene.hpp"

namespace troupe::test {

/// What `observable` sets as `troupe.http.token`.
inline constexpr const char* control_token = "open-sesame-0123456789";

/// Adds a free port, the token, and the shortest liveness timeout but one second.
settings observable(settings config);

/// One HTTP answer. The status is 0 if there was none.
struct reply {
  long status = 0;
  std::string body;
};

/// A client of one consumer on loopback.
class monitor {
 public:
  explicit monitor(std::uint16_t port) : port_{port} {}
  /// Of the first that writes its address to `log`.
  explicit monitor(const log_capture& log);

  [[nodiscard]] reply get(const std::string& path) const { return ask(path, std::nullopt); }
  [[nodiscard]] reply control(const std::string& path, const std::string& token = control_token) const {
    return ask("controls/" + path, token);
  }
  [[nodiscard]] reply query(const std::string& path, const std::string& token = control_token) const {
    return ask("entities/" + path, token);
  }
  [[nodiscard]] nlohmann::json status() const { return nlohmann::json::parse(get("status").body); }
  /// The first series of this name whose labels contain `label`.
  [[nodiscard]] std::optional<double> metric(const std::string& name, const std::string& label = "") const;

  /// Whether the probe comes to answer with this status, and with a reason that contains `text`.
  [[nodiscard]] bool answers(const std::string& probe, long status, const std::string& text = "") const;
  /// Whether the metric comes to have this value.
  [[nodiscard]] bool shows(const std::string& name, std::optional<double> value, const std::string& label = "") const {
    return eventually([&] { return metric(name, label) == value; });
  }
  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  [[nodiscard]] reply ask(const std::string& path, const std::optional<std::string>& token) const;

  std::uint16_t port_ = 0;
};

}  // namespace troupe::test
