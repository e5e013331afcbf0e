// Where tests find PostgreSQL and Redis, which tests/stores/servers runs.
#pragma once

#include <filesystem>
#include <string>

#include "support/kafka_address.hpp"

namespace troupe::test {

/// The PostgreSQL that tests share. Its user may do anything.
inline std::string postgres_url() {
  return "postgresql://troupe@127.0.0.1:" + environment_or("TEST_POSTGRES_PORT", "15432") + "/postgres";
}

/// The Redis that tests share.
inline std::string redis_url() { return "redis://127.0.0.1:" + environment_or("TEST_REDIS_PORT", "16379"); }

/// A server for one test to stop and start. It begins empty and running, and is deleted with this object.
class own_server {
 public:
  /// `kind` is "postgres" or "redis". Its port is `distance` above the shared one's. Tests run side by side, so each
  /// takes another distance, from 1 to 19.
  own_server(std::string kind, int distance);
  own_server(const own_server&) = delete;
  own_server& operator=(const own_server&) = delete;
  own_server(own_server&&) = delete;
  own_server& operator=(own_server&&) = delete;
  ~own_server();

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Returns once it answers.
  void start() const { command("up"); }
  /// An orderly shutdown, which keeps the data.
  void stop() const { command("stop"); }
  /// SIGKILL, which keeps the data.
  void kill() const { command("kill"); }
  /// Any command of the script. Returns what it printed, without the last newline.
  std::string command(const std::string& verb) const;  // NOLINT(modernize-use-nodiscard): most print nothing.

 private:
  std::string kind_;
  std::string port_;
  std::filesystem::path scratch_;
  std::string url_;
};

}  // namespace troupe::test
