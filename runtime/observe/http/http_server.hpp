// A small HTTP server that no client can hold up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace troupe::observe {

/// A request without a body.
struct http_request {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> query;  ///< Decoded.
  std::string authorization;                      ///< That header, or empty.
  std::string client;                             ///< Its IP address.
};

/// An answer.
struct http_response {
  unsigned status;
  std::shared_ptr<const std::string> body;  ///< Shared, so that many slow readers cost no more than one.
  std::string type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> headers{};
  /// If it is set, it makes the answer on another thread, and may block. `headers` are added to that.
  std::function<http_response()> later{};

  /// One line of plain text.
  static http_response line(unsigned status, std::string text) {
    return {status, std::make_shared<const std::string>(std::move(text) + '\n')};
  }
};

/// One thread serves every connection as it becomes ready, so a slow client holds only its own socket. A request may
/// have 16 KiB and no body. Beyond 128 connections, each new one closes the oldest. Answers that are
/// made `later` take turns on a second thread, and beyond 16 of them a request is refused.
class http_server {
 public:
  /// Runs on the server's thread, and must not block.
  using handler = std::function<http_response(const http_request&)>;

  /// Port 0 is any that is free. Throws `std::runtime_error` if it cannot listen there.
  http_server(const std::string& host, std::uint16_t port, handler answer);
  http_server(const http_server&) = delete;
  http_server& operator=(const http_server&) = delete;
  http_server(http_server&&) = delete;
  http_server& operator=(http_server&&) = delete;
  /// Closes every connection.
  ~http_server();

  /// Such as `http://127.0.0.1:9464/`.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  class engine;
  std::unique_ptr<engine> engine_;
  std::string url_;
};

}  // namespace troupe::observe
