// A table's contents, which one thread writes and handlers read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <troupe/snapshot.hpp>

#include "core/base/time.hpp"

namespace troupe::core {

/// Any thread may use it.
class table_rows {
 public:
  /// One record of the topic.
  struct change {
    std::string_view key;
    std::optional<std::string_view> value;
    std::int32_t partition;
    timestamp time;
  };

  /// A topic that has grown has some keys in two partitions. Then the later record counts.
  void apply(const change& next);
  /// It has all that the topic had at that time.
  void confirm(time_point as_of);
  /// Why the topic cannot be read, until the next `confirm`.
  void set_problem(std::string why);
  /// Forgets everything, and counts as not loaded.
  void clear();

  /// Throws `std::runtime_error` until the first `confirm`.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// Without its topic.
  [[nodiscard]] table_snapshot describe(time_point now) const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct origin {
    std::int32_t partition;
    timestamp time;

    [[nodiscard]] bool outdates(const change& next) const { return partition != next.partition && time > next.time; }
  };
  struct row {
    std::string value;
    origin from;
  };

  mutable std::shared_mutex mutex_;
  absl::flat_hash_map<std::string, row> rows_;
  // Only while it loads, by the key's hash. They are outside `bytes_`, so what fitted before a restart fits after it.
  absl::flat_hash_map<std::size_t, origin> tombstones_;
  std::size_t bytes_ = 0;
  std::optional<time_point> as_of_;
  std::string problem_;
};

}  // namespace troupe::core
