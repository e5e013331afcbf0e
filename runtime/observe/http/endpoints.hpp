// What a consumer answers over HTTP.
#pragma once

#include <memory>
#include <string>

#include "observe/status/board.hpp"
#include "observe/http/control_desk.hpp"
#include "observe/http/http_server.hpp"
#include "observe/log/journal.hpp"

namespace troupe::observe {

/// A handler for an `http_server`. It reads only the board, so it answers even when the actors do not.
class endpoints {
 public:
  endpoints(std::shared_ptr<const board> news, std::shared_ptr<journal> log, control_desk controls)
      : board_{std::move(news)}, log_{std::move(log)}, controls_{std::move(controls)} {}

  http_response operator()(const http_request& request);

 private:
  // A document that takes long to make. However many clients ask, making it takes only a part of the thread's time.
  struct cached {
    std::shared_ptr<const std::string> text;
    core::time_point fresh_until{};
  };

  [[nodiscard]] http_response route(const http_request& request);
  [[nodiscard]] http_response get(const std::string& path);
  std::shared_ptr<const std::string> render(cached& last, const std::function<std::string(const snapshot&)>& write);

  std::shared_ptr<const board> board_;
  std::shared_ptr<journal> log_;
  control_desk controls_;
  cached metrics_;
  cached status_;
};

}  // namespace troupe::observe
