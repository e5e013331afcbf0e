// The answers that take too long for the server's own thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "observe/http/http_server.hpp"
#include "workers/serial_queue.hpp"

struct MHD_Connection;

namespace troupe::observe {

/// Suspends a connection until its answer is made. The library then asks for that answer again.
class slow_answers {
 public:
  /// Takes a response with `later`. Returns an answer at once if it refuses.
  [[nodiscard]] std::optional<http_response> begin(MHD_Connection* connection, http_response deferred);
  /// Nothing if none was begun for this connection.
  [[nodiscard]] std::optional<http_response> take(MHD_Connection* connection);
  /// Answers all that wait with a refusal, as the library needs before it stops. It does not wait for the thread.
  void close();

 private:
  struct waiting_room {
    std::mutex mutex;
    std::map<MHD_Connection*, std::optional<http_response>> answers;
    bool is_closed = false;
  };

  std::shared_ptr<waiting_room> room_ = std::make_shared<waiting_room>();
  std::optional<workers::serial_queue> thread_;
};

}  // namespace troupe::observe
