// Gets a consumer's `/status` over HTTP.
#pragma once

#include <chrono>
#include <string>

namespace troupe::status {

/// Where a consumer's status is.
struct address {
  std::string url;    ///< For the request. It may hold a password.
  std::string shown;  ///< For messages: without the user, the password and the query.
};

/// From `PORT`, `HOST:PORT` or an http or https URL, with or without `/status` at its end. Throws `usage_error`.
address locate(const std::string& typed);

/// The body of an answer with the status 200. Follows no redirect. Throws `std::runtime_error` for any other answer,
/// for one that is too large, and if the whole exchange takes longer than `timeout`.
std::string fetch(const address& from, std::chrono::seconds timeout);

}  // namespace troupe::status
