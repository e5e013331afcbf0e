// Where a Redis server is, and who logs in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace troupe::redis {

/// The parts of a URL, decoded.
struct address {
  std::string host{};                     ///< A name or an address, with no brackets.
  int port = 6379;                        ///< Its TCP port.
  int database = 0;                       ///< For `SELECT`.
  std::string user{};                     ///< Empty for the default user.
  std::optional<std::string> password{};  ///< Never printed.
};

/// Throws `settings_error`, which quotes no part of `url`: in a malformed one, any part may be the password.
[[nodiscard]] address parse_url(std::string_view url);

}  // namespace troupe::redis
