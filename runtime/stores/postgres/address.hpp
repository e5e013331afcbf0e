// From a user's URL to what libpq is given.
#pragma once

#include <string>

namespace troupe::postgres {

/// libpq's connection string for `url`, with UTF-8 and timeouts that notice a dead network, unless `url` sets them.
/// Throws `settings_error`, which never quotes `url`, since that may hold a password.
[[nodiscard]] std::string connection_string(const std::string& url);

}  // namespace troupe::postgres
