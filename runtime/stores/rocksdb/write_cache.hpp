// A partition's newest writes, which RocksDB has not been given yet.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <rocksdb/db.h>

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <troupe/state.hpp>
#include <vector>

namespace troupe::rocksdb {

namespace rocks = ::ROCKSDB_NAMESPACE;

/// Keeps each key's last value, so that a key which changes often is read and written without a search of RocksDB's
/// write buffers. The checkpoint is the value of the empty key, and moves on with the rest. Any thread may use it.
class write_cache {
 public:
  /// `prefix` goes before its keys in the database.
  explicit write_cache(std::string prefix) : prefix_{std::move(prefix)} {}

  /// Reads the cache, or else `db`.
  [[nodiscard]] rocks::Status get(rocks::DB& db, std::string_view key, std::optional<std::string>& value) const;
  /// If memory runs out, this and every later call fail, since no checkpoint describes half a write.
  [[nodiscard]] rocks::Status add(std::span<const state_change> changes, std::string_view checkpoint);
  /// Writes all that it has as one batch, and is then empty.
  [[nodiscard]] rocks::Status move_to(rocks::DB& db);
  /// As `state_store::keys`. It is empty afterwards, since only `db` has the keys in order.
  [[nodiscard]] rocks::Status list_keys(rocks::DB& db, std::string_view first, std::string_view end, std::size_t most,
                                        std::vector<std::string>& found);
  /// Erases all of the partition's keys, here and in `db`.
  [[nodiscard]] rocks::Status clear(rocks::DB& db);
  /// An estimate of its memory.
  [[nodiscard]] std::size_t bytes() const;

 private:
  void put(const std::string& key, const std::optional<std::string>& value);
  void forget_all();

  const std::string prefix_;
  std::mutex writing_;        // Held through a change, so reading goes on during `move_to`.
  mutable std::mutex mutex_;  // Held as well while the members below change.
  absl::flat_hash_map<std::string, std::optional<std::string>> values_;
  std::size_t text_bytes_ = 0;
  rocks::Status health_;
};

}  // namespace troupe::rocksdb
