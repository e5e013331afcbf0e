// State on the local disk, with a changelog in Kafka. Link `troupe::rocksdb`. docs/guide/state.md is the manual.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <troupe/state.hpp>

namespace troupe::rocksdb {

/// What a database may use. Routes of one group that name one directory share it, with the options of the first to
/// open it. New fields are only ever added at the end.
struct options {
  /// Bytes for write buffers and caches, for all partitions together. At least 4 MiB.
  std::size_t memory = std::size_t{128} << 20U;
  /// A write goes to disk with those before it if the last flush is this old. What a crash takes is read again from
  /// the changelog.
  std::chrono::milliseconds flush_interval = std::chrono::seconds{30};
};

/// Keeps a copy of a route's state under `directory`, which is created when the route runs. It needs
/// `troupe.transactions=true`. Throws `settings_error` for an empty path or a mistake in `tuning`.
[[nodiscard]] state_backend state(const std::filesystem::path& directory, const options& tuning = {});

}  // namespace troupe::rocksdb
