// The admin calls about one topic that a consumer makes.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "kafka/client/reporter.hpp"

namespace troupe::kafka {

/// Each call blocks for some seconds at most, and throws `std::runtime_error` with the cause. One thread uses it at a
/// time.
class topic_admin {
 public:
  /// How a topic is laid out. -1 is the brokers' default.
  struct shape {
    std::int32_t partitions = -1;
    int replicas = -1;
  };
  /// One entry of a topic's configuration.
  struct setting {
    std::string value;
    bool is_own;  ///< It is set on the topic, and not taken from the brokers.
  };
  using configuration = std::map<std::string, setting>;
  /// `create` might succeed with other settings.
  struct settings_refused : std::runtime_error {
    settings_refused(const std::string& text, std::string brokers_reason)
        : std::runtime_error{text}, reason{std::move(brokers_reason)} {}

    std::string reason;
  };

  /// `settings` are a producer's. It connects at its first call, and gives calls up soon after `closing` is set.
  topic_admin(properties settings, reporter& reports, const std::atomic<bool>& closing);

  /// Nothing if the topic is missing. It never makes a broker create one.
  [[nodiscard]] std::optional<shape> find(const std::string& topic);
  /// Likewise, but a broker that creates topics on demand is asked to.
  [[nodiscard]] std::optional<shape> find_or_auto_create(const std::string& topic);
  /// Nothing if this user may not read it, or the brokers cannot tell.
  [[nodiscard]] std::optional<configuration> configuration_of(const std::string& topic);
  /// Whether the topic refuses a record with no key, as only a compacted one does. Otherwise it now has one.
  [[nodiscard]] bool refuses_null_keys(const topic_partition& where);
  /// Does nothing if it exists.
  void create(const std::string& topic, shape wanted, const properties& settings);
  /// Another member may be first, so only a new look at the topic tells whether it has them.
  void grow(const std::string& topic, std::int32_t partitions);
  /// Whether these are the embedded broker's topics, for which only the `find` calls work.
  [[nodiscard]] bool is_embedded() { return is_embedded_broker(client()); }
  /// Frees the connection until the next call.
  void disconnect() { client_.reset(); }

 private:
  [[nodiscard]] rd_kafka_t& client();
  // Null if there is none in time.
  [[nodiscard]] event_ptr await(rd_kafka_queue_t& replies) const;

  properties settings_;
  reporter& reports_;
  const std::atomic<bool>& closing_;
  client_ptr client_;
};

}  // namespace troupe::kafka
