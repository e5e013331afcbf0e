// Where the HTTP server listens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace troupe::config {

/// A place to listen.
struct http_address {
  std::string host;    ///< A name or an IP address, without brackets.
  std::uint16_t port;  ///< 0 picks a free one.

  /// Whether only this machine can reach it.
  [[nodiscard]] bool is_loopback() const;
};

/// Reads `[HOST:]PORT`, where an IPv6 host is in brackets. With no host, it is 127.0.0.1.
std::optional<http_address> read_http_address(const std::string& text);

}  // namespace troupe::config
