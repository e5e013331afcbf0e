// What a handler reads and what it writes.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/detail/record_data.hpp>
#include <vector>

namespace troupe {

/// A record's time, as Kafka stores it.
using timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

/// Names one partition of a topic.
struct topic_partition {
  std::string topic{};         ///< The topic's name.
  std::int32_t partition = 0;  ///< The partition's number, from 0.

  /// Orders by topic, then by number.
  friend std::strong_ordering operator<=>(const topic_partition&, const topic_partition&) = default;
};

/// One header of a record. Names may repeat.
struct header {
  std::string name{};                  ///< The header's name.
  std::optional<std::string> value{};  ///< Its bytes, or null.

  /// Compares names and bytes.
  friend bool operator==(const header&, const header&) = default;
};

/// A record to write to Kafka.
struct output {
  std::string topic{};                           ///< Where it goes.
  std::optional<std::string> key{};              ///< Its key, or null.
  std::optional<std::string> value{};            ///< Its value, or null for a tombstone.
  std::vector<header> headers{};                 ///< Its headers, in order.
  std::optional<std::int32_t> partition{};       ///< Left out, the key decides, as it does in Java.
  std::optional<troupe::timestamp> timestamp{};  ///< Left out, the time of writing.
};

/// A record read from Kafka. It and its views are valid only during the handler's call, or for as long as its
/// `completion` exists, so it cannot be copied.
class record {
 public:
  /// For Troupe's own use.
  explicit record(const detail::record_data& data) noexcept : data_{&data} {}
  record(const record&) = delete;
  record& operator=(const record&) = delete;
  record(record&&) noexcept = default;
  record& operator=(record&&) noexcept = default;
  ~record() = default;

  /// The topic that it was read from.
  [[nodiscard]] std::string_view topic() const noexcept { return data_->source->topic; }
  /// The partition that it was read from.
  [[nodiscard]] std::int32_t partition() const noexcept { return data_->source->partition; }
  /// Its place in the partition.
  [[nodiscard]] std::int64_t offset() const noexcept { return data_->offset; }
  /// The producer's or the broker's time, as the topic is configured.
  [[nodiscard]] troupe::timestamp timestamp() const noexcept {
    return troupe::timestamp{std::chrono::milliseconds{data_->timestamp_ms}};
  }

  /// False for a null key. An empty key is a key.
  [[nodiscard]] bool has_key() const noexcept { return data_->has_key; }
  /// The key's bytes; empty if it is null. `context::emit` writes that view as null again.
  [[nodiscard]] std::string_view key() const noexcept { return has_key() ? data_->key() : null_view(); }
  /// False for a tombstone. An empty value is a value.
  [[nodiscard]] bool has_value() const noexcept { return data_->has_value; }
  /// The value's bytes; empty if it is null. `context::emit` writes that view as null again.
  [[nodiscard]] std::string_view value() const noexcept { return has_value() ? data_->value() : null_view(); }

  /// A copy of all headers, in order.
  [[nodiscard]] std::vector<troupe::header> headers() const;
  /// The value of the last header called `name`; nothing if there is none or its value is null.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;

 private:
  // NOLINTNEXTLINE(bugprone-string-constructor): the address is what counts.
  static std::string_view null_view() noexcept { return {&detail::null_bytes, 0}; }

  const detail::record_data* data_;
};

}  // namespace troupe
