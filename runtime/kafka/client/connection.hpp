// What the blocking clients of tools and tests share.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kafka/client/handles.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::kafka {

/// One of librdkafka's arrays.
template <class Element, class Count>
std::span<Element> span_of(Element* first, Count count) {
  return {first, static_cast<std::size_t>(count)};
}

/// `settings` for a producer's handle that never makes a broker create a topic by naming it.
properties without_auto_creation(properties settings);

/// Makes a member's settings those of a consumer that joins no group and creates no topic.
void detach_from_group(properties& settings);

/// Throws a `cluster_error` that reads "cannot `action`: `cause`".
[[noreturn]] void fail(std::string_view action, std::string_view cause);
/// Fails unless `error` is none.
void check(rd_kafka_resp_err_t error, std::string_view action);

/// Whether `error` only says that a group's coordinator is moving, or that a new cluster has yet to make one.
inline bool is_coordinator_missing(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_NOT_COORDINATOR || error == RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE ||
         error == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS;
}

/// Fails for a `message` that is an error. `action` names the place, which librdkafka's errors do not.
void check_fetched(const rd_kafka_message_t& message, std::string_view action);
/// Fails for a batch that cannot be read, and says what to do.
[[noreturn]] void fail_at_damage(std::string_view action, std::string_view evidence);

/// A copy of `bytes`, unless that is null.
std::optional<std::string> nullable(const void* bytes, std::size_t size);
/// A copy of a fetched record. Fails if its headers cannot be read.
stored_record copy_of(const rd_kafka_message_t& message);

/// A client that keeps what it is told instead of logging it. It must not move, since its callbacks point at it.
/// A record's opaque pointer, if it has one, is to a `rd_kafka_resp_err_t` that gets the result of its delivery.
struct connection {
  /// Connects in the background. A consumer checks CRCs unless `settings` say otherwise.
  connection(rd_kafka_type_t type, const properties& settings);

  /// Makes an admin request, whose answer is to go to the queue.
  using admin_call = std::function<void(rd_kafka_t*, rd_kafka_queue_t*)>;
  /// Waits for the answer, which may be an error.
  [[nodiscard]] event_ptr answer_to(const admin_call& send, std::chrono::milliseconds timeout,
                                    std::string_view action) const;
  /// Likewise, but fails if it is.
  [[nodiscard]] event_ptr ask(const admin_call& send, std::chrono::milliseconds timeout, std::string_view action) const;

  std::string trouble;   ///< The latest reason why a broker is out of reach.
  bool refused = false;  ///< Whether that reason is one that waiting does not cure.
  rd_kafka_resp_err_t undelivered = RD_KAFKA_RESP_ERR_NO_ERROR;  ///< The first failed delivery.
  client_ptr client;                                             ///< Never null.
};

}  // namespace troupe::kafka
