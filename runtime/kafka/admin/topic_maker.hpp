// Makes sure that the topics which a consumer writes are there, and keep what is written.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "actors/sink/messages.hpp"
#include "core/attempt/topic_rules.hpp"
#include "core/formats/envelope.hpp"
#include "core/messages/ports.hpp"
#include "kafka/admin/topic_admin.hpp"

namespace troupe::kafka {

/// No producer of Troupe's lets a broker create a topic, since a dead-letter topic would get the default retention and
/// forget its records after a week. This creates them. Calls block for some seconds at most.
class topic_maker {
 public:
  /// Is never set, for a maker whose calls need not be cut short.
  static inline const std::atomic<bool> never_closing{false};

  /// `settings` are a producer's. Calls give up soon after `closing` is set.
  topic_maker(const properties& settings, reporter& reports, const std::atomic<bool>& closing = never_closing);

  /// For a dead-letter or retry topic. A new one is laid out and replicated as its model is, takes records as large,
  /// and keeps them for ever. One that is compacted is an error.
  [[nodiscard]] core::topic_prepared prepare(const core::prepare_topic& request);
  /// Likewise for a changelog, which gets more partitions if it lacks this one. Returns how many it has. Throws
  /// `std::runtime_error`, also if the topic would delete old records.
  [[nodiscard]] std::int32_t prepare_changelog(const topic_partition& changelog, const std::string& model,
                                               std::size_t largest_record);

  /// As `entity_topics::prepare`.
  void prepare_mailbox(const core::mailbox_topic& mailbox, const std::string& changelog, const std::string& model,
                       std::size_t largest_record);

  /// What a look at a topic has found.
  struct finding {
    std::optional<core::topic_limits> limits{};  ///< Nothing if this user may not read them, or if `is_missing`.
    bool is_missing = false;                     ///< The topic is, or the brokers' answer.

    /// When to look again, if the topic is still written.
    [[nodiscard]] std::chrono::seconds lifetime() const {
      return is_missing || (limits && limits->needs_key) ? core::topic_rules::lifetime / 2 : std::chrono::minutes{1};
    }
  };
  /// For any topic that is about to be written. With a `model` it is Troupe's own. Any other but a mailbox is created
  /// if the settings and the brokers allow that.
  [[nodiscard]] finding prepare_to_write(const std::string& topic, const std::optional<std::string>& model,
                                         bool is_mailbox = false);

  /// Frees the connection until the next call.
  void disconnect() { admin_.disconnect(); }

 private:
  std::int32_t create_for_copies(const core::prepare_topic& request, std::optional<std::int32_t> partitions = {},
                                 std::optional<std::size_t> largest_record = {});
  void create(const std::string& topic, topic_admin::shape wanted, const properties& needed, properties optional);
  void check_keeps_copies(const std::string& topic);
  void check_is_compacted(const topic_partition& changelog);
  void warn_once(std::string text);

  topic_admin admin_;
  reporter& reports_;
  bool may_auto_create_;
  std::set<std::string> warnings_;
};

/// The producer's `batch.size`, or librdkafka's default.
std::size_t usual_batch_size(const properties& settings);
/// The largest `batch.size`, up to `usual`, whose batches a topic with this `max.message.bytes` takes. Few different
/// sizes come of it, since each needs a client.
std::size_t batch_size_within(std::size_t limit, std::size_t usual);

}  // namespace troupe::kafka
