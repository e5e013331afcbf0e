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

#include "core/messages/group_protocol.hpp"
#include "core/messages/status_updates.hpp"

namespace troupe::core {

// poller

/// A coordinator has started: join the group, or announce anew whatever is assigned.
struct join_group {};
/// Send an announced partition's records to this actor.
struct fetch_for {
  topic_partition source;
  std::uint64_t epoch;
  partition_address partition;
  bool head_only = false;          ///< It is a retry partition, whose records mostly wait.
  std::optional<progress> from{};  ///< What the actor takes as finished. Nothing if the group has no offset.
};
/// Read the committed offset again once no transaction can change it, and announce the partition anew.
struct rewind_partition {
  topic_partition source;
  partition_address partition;
};
/// A partition holds this much more, or less.
struct load_changed {
  partition_address partition;
  load change;
};
/// The answer to `partitions_revoked`.
struct release_partitions {
  std::uint64_t revoke_id;
};
/// One partition's part of a commit. It is left out if `partition` is no longer the owner.
struct commit_entry {
  topic_partition source;
  partition_address partition;
  std::int64_t next;
  std::string metadata;
  std::vector<pending_output> outputs{};  ///< Only with transactions.
  bool alone = false;                     ///< Its outputs are suspected of failing an earlier transaction.
  std::optional<std::int32_t> leader_epoch{};

  /// Whether it gets a transaction of its own.
  [[nodiscard]] bool may_fail_others() const { return alone && !outputs.empty(); }
};
/// Is always answered with `commit_answered`.
struct commit_order {
  actor_id commit_id;
  std::vector<commit_entry> entries;
};
/// Nothing more will be committed.
struct leave_group {};

struct poller_message : std::variant<join_group, fetch_for, rewind_partition, load_changed, release_partitions,
                                     commit_order, leave_group> {
  using variant::variant;
};

// producer

/// A record to produce, and to report under its id.
struct outgoing {
  std::uint64_t delivery_id;
  std::shared_ptr<const output> record;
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
