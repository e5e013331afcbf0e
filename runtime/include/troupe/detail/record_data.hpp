// How a record lies in memory. Not part of the API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace troupe {
struct topic_partition;
}

namespace troupe::detail {

/// The empty view of a null key or value points here, which tells it from every empty string.
[[gnu::visibility("default")]] inline char null_bytes = 0;

/// Who set a record's time.
enum class timestamp_type : std::uint8_t { none, create_time, log_append_time };

/// A record's fields. Its key, value and encoded headers follow one another at `bytes`.
struct record_data {
  const topic_partition* source;
  const char* bytes;
  std::int64_t offset;
  std::int64_t timestamp_ms;
  std::uint64_t lane;
  std::uint32_t key_size;
  std::uint32_t value_size;
  std::uint32_t headers_size;
  timestamp_type stamped_by;
  bool has_key;
  bool has_value;

  [[nodiscard]] std::string_view key() const noexcept { return {bytes, key_size}; }
  [[nodiscard]] std::string_view value() const noexcept { return {bytes + key_size, value_size}; }
  [[nodiscard]] std::string_view headers() const noexcept { return {bytes + key_size + value_size, headers_size}; }
  [[nodiscard]] std::size_t size() const noexcept { return std::size_t{key_size} + value_size + headers_size; }
};

}  // namespace troupe::detail
