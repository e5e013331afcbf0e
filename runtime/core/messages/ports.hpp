// The messages that leave the actors. A consumer serves each port with threads and Kafka; the test kit, in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <troupe/context.hpp>
#include <variant>
#include <vector>

#include "core/attempt/attempt.hpp"
#include "core/messages/pending_output.hpp"
#include "core/messages/status_updates.hpp"

namespace troupe::core {

// producer

/// A record to produce, and to report under its id.
struct outgoing {
  std::uint64_t delivery_id;
  packed_output record;
  packing how = packing::batched;
};
/// Those that are batched keep their order.
struct produce_order {
  std::vector<outgoing> records;
};
/// A dead-letter or retry topic that is in use is prepared again this often: someone may have changed it.
inline constexpr std::chrono::seconds between_topic_checks{10};
/// Check a dead-letter or retry topic, or create it after the model of another.
struct prepare_topic {
  std::string topic;
  std::string model;
};
/// Report every record that is not acknowledged yet as failed, and forget it.
struct drop_unsent {};

struct producer_message : std::variant<produce_order, prepare_topic, drop_unsent> {
  using variant::variant;
};

// threads

/// Runs `work` at once on a thread that does nothing else, destroys it there, and then answers `job_done`.
struct job {
  std::function<attempt()> work;
  handler_address reply_to{};  ///< Nobody, if no answer is wanted.
  bool stops_calls = false;    ///< So it must not wait for their threads, if threads are scarce.
};

// monitor: whoever watches the consumer

/// The record that a log line is about.
struct record_tag {
  topic_partition source;
  std::int64_t offset;
  std::string traceparent;  ///< The start of that header, unchecked; empty if there is none.
};
/// The `burst` of a kind of line that is about one record or partition of many.
inline constexpr int lines_of_one_kind = 10;
/// A line for the log.
struct log_line {
  log_level level;
  std::string text;
  std::string kind{};  ///< Lines of one kind are rate-limited together. Empty for no limit.
  int burst = 1;       ///< How many of the kind pass in one period.
  std::optional<record_tag> about{};
};
/// For the application's observers.
struct ownership_changed {
  enum class kind : std::uint8_t { assigned, revoked, lost };
  kind how;
  std::vector<topic_partition> partitions;
};
/// Every actor has exited.
struct consumer_ended {
  std::optional<std::string> failure;
};

struct monitor_message : std::variant<log_line, ownership_changed, status_update, consumer_ended> {
  using variant::variant;
};

/// The ports' addresses.
namespace ports {
inline constexpr address<poller_message> poller{actor_id{1}};
inline constexpr address<producer_message> producer{actor_id{2}};
inline constexpr address<job> threads{actor_id{3}};
inline constexpr address<monitor_message> monitor{actor_id{4}};
}  // namespace ports

/// How the world outside reaches the actors. Any thread may use it, even after they have ended.
class message_sender {
 public:
  using deliverer = std::function<void(actor_id, event)>;

  /// One that drops everything.
  message_sender() = default;
  explicit message_sender(deliverer deliver) : deliver_{std::move(deliver)} {}

  template <class Message>
  void send(address<Message> to, std::type_identity_t<Message> message) const {
    deliver_(to.id, message::of(std::move(message)));
  }

 private:
  deliverer deliver_ = [](actor_id /*to*/, const event& /*what*/) {};
};

/// What the log is told of `record`.
record_tag tag_of(const record_data& record);

/// Such as `orders[3]`.
std::string to_string(const topic_partition& source);
/// Such as `orders[3]@17`.
std::string to_string(const topic_partition& source, std::int64_t offset);
/// Such as `orders[0,1] refunds[4]`.
std::string to_string(std::vector<topic_partition> partitions);

}  // namespace troupe::core
