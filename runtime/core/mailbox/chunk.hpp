// Fetched records, copied into blocks of Troupe's own: a held librdkafka message would pin its whole fetch response.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/options.hpp>
#include <troupe/record.hpp>
#include <vector>

#include "core/formats/header_bytes.hpp"
#include "core/mailbox/load.hpp"

namespace troupe::core {

using detail::record_data;

/// Records of one partition, and the bytes that they point into. It never changes.
struct chunk {
  std::shared_ptr<const topic_partition> source;
  std::vector<record_data> records;
  std::string bytes;
  load cost;
};

/// What a mailbox spends on a record, beyond its bytes.
inline constexpr std::int64_t bookkeeping_bytes = 192;

/// What a mailbox that has held so many records at once keeps for them, until it is empty.
inline load bookkeeping_for(std::int64_t records) { return {0, records * bookkeeping_bytes}; }

/// What the budget charges for a record.
inline load cost_of(const record_data& record) {
  return {1, bookkeeping_bytes + static_cast<std::int64_t>(record.size())};
}

/// The id of the lane with this key, or with this result of `lane_key`.
std::uint64_t lane_hash(std::string_view key);

/// The encoded size of the headers before the last one called `name`, or of all if there is none.
std::uint32_t size_of_headers_before(const record_data& record, std::string_view name);

/// Fills chunks, one after another.
class chunk_builder {
 public:
  /// The next chunk's first records have so many bytes of keys and values, and may be its only ones.
  void expect(std::size_t bytes, bool are_all);
  /// Appends a record.
  void add(std::int64_t offset, std::int64_t timestamp_ms, detail::timestamp_type stamped_by, nullable_bytes key,
           nullable_bytes value);
  /// Appends a header to the last record.
  void add_header(std::string_view name, nullable_bytes value);
  /// Appends a copy of a record, which keeps its lane.
  void add_copy(const record_data& record);

  [[nodiscard]] bool empty() const { return records_.empty(); }
  /// What the records so far will cost.
  [[nodiscard]] load cost() const {
    return {std::ssize(records_), std::ssize(records_) * bookkeeping_bytes + std::ssize(bytes_)};
  }
  /// Whether the chunk should be finished: one record that stays behind keeps all of it in memory.
  [[nodiscard]] bool full() const { return bytes_.size() + records_.size() * sizeof(record_data) >= full_size; }

  /// The records so far, after which the builder is empty. If `route` is given, it decides their lanes.
  [[nodiscard]] std::shared_ptr<const chunk> finish(std::shared_ptr<const topic_partition> source,
                                                    const route_options* route);

 private:
  static constexpr std::size_t full_size = 256 << 10;

  [[nodiscard]] std::string take_bytes();

  std::vector<record_data> records_;
  std::string bytes_;
  std::size_t next_size_ = 0;  // A guess.
};

}  // namespace troupe::core
