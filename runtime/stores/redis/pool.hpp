// The connections that a route's stores share.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <troupe/redis.hpp>
#include <vector>

#include "connection.hpp"

namespace troupe::redis {

/// Connects on demand, up to `options::connections`. Any thread may use it.
class pool {
 public:
  /// Throws `settings_error` for a mistake in either.
  pool(std::string_view url, const options& tuning);

  /// Runs one command, and never twice. Throws `server_error`, after which it may have run or not.
  reply call(std::span<const std::string_view> words);

  /// Where it connects.
  [[nodiscard]] const address& server() const { return server_; }

 private:
  /// Waits for a turn. Gives an idle connection if there is one.
  std::optional<connection> borrow();
  void give_back(std::optional<connection> used);

  const address server_;
  const std::chrono::milliseconds timeout_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<connection> idle_;
  int turns_;
};

}  // namespace troupe::redis
