// librdkafka's log lines and errors, as Troupe's.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/messages/ports.hpp"
#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// Makes clients that log through it, and gives each kind of error one plain message. It must outlive its clients.
class reporter {
 public:
  explicit reporter(std::function<void(const core::log_line&)> log) : log_{std::move(log)} {}

  /// A client whose errors, and the other `events`, arrive on its main queue. Throws `std::runtime_error`.
  [[nodiscard]] client_ptr make_client(rd_kafka_type_t type, const properties& settings, int events) {
    return make_client(type, make_conf(settings), events);
  }
  [[nodiscard]] client_ptr make_client(rd_kafka_type_t type, conf_ptr conf, int events);

  /// Logs an error that librdkafka goes on from by itself.
  void report(rd_kafka_resp_err_t code, std::string_view detail) const;
  void log(const core::log_line& line) const { log_(line); }

 private:
  static void on_log(const rd_kafka_t* client, int severity, const char* facility, const char* text);

  std::function<void(const core::log_line&)> log_;
};

/// Why `client` can do no more, with the fix if one is known.
std::string fatal_error_of(rd_kafka_t& client);
/// Why the group has turned `client` away, if a new client may yet be let in. Under KIP-848, librdkafka gives up.
std::optional<std::string_view> reason_to_join_later(rd_kafka_t& client);

/// Calls `ring` on `bell` whenever `queue` stops being empty. `bell` must outlive the client, or `silence`.
template <class Bell>
void ring_on_events(rd_kafka_queue_t& queue, Bell& bell) {
  rd_kafka_queue_cb_event_enable(
      &queue, [](rd_kafka_t* /*client*/, void* target) { static_cast<Bell*>(target)->ring(); }, &bell);
}

/// Once this returns, no `ring` is running or will.
inline void silence(rd_kafka_queue_t& queue) { rd_kafka_queue_cb_event_enable(&queue, nullptr, nullptr); }

}  // namespace troupe::kafka
