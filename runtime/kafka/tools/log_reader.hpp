// Reads stretches of partitions, for tools.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/offsets/evidence.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::kafka {

struct connection;

/// Has no group, so it needs only the right to read the topic, and sees only committed records. Calls block and fail
/// as `cluster_client`'s do.
class log_reader {
 public:
  /// From a consumer's settings.
  log_reader(properties settings, std::chrono::milliseconds timeout);
  log_reader(const log_reader&) = delete;
  log_reader& operator=(const log_reader&) = delete;
  ~log_reader();

  /// The offsets that `source` has now, up to its first open transaction.
  [[nodiscard]] core::offset_range extent(const topic_partition& source);
  /// Where it ends, beyond any open transaction.
  [[nodiscard]] std::int64_t high_watermark(const topic_partition& source);

  /// Visits the records in `range`, which lies within the extent, until `visit` returns false. Returns whether it got
  /// to the end. Fails, naming the offset, at a damaged batch or if records are deleted before it reaches them.
  bool read(const topic_partition& source, core::offset_range range, const std::function<bool(stored_record)>& visit);

 private:
  std::unique_ptr<connection> link_;
  std::chrono::milliseconds timeout_;
};

}  // namespace troupe::kafka
