// The one RocksDB that holds all of a process's partitions of a group.
#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <troupe/rocksdb.hpp>

#include "place.hpp"
#include "write_cache.hpp"

namespace troupe::rocksdb {

/// Is open while it has tenants, so memory, threads and files do not grow with their number. It has no write-ahead
/// log. A tenant's cache goes into one write buffer as one batch, and those reach the disk whole and in order, so a
/// crash leaves each tenant's state as it was after some write. Any thread may use it.
class database {
 public:
  /// The sole right to the keys with one prefix. Any failure of the database ends it.
  struct tenancy {
    std::string prefix;                  ///< Of its keys.
    std::shared_ptr<write_cache> cache;  ///< It also tells it from the prefix's other tenants.
  };

  /// The process's only one for a group's directory.
  [[nodiscard]] static std::shared_ptr<database> at(const std::filesystem::path& group);

  /// Use `at`.
  explicit database(std::filesystem::path group) : group_{std::move(group)} {}

  /// Opens the database if it is closed, and wipes it if it is corrupt. Throws unless the prefix is free, or
  /// comes free shortly.
  [[nodiscard]] tenancy enter(std::string prefix, const options& tuning);
  /// The last one flushes and closes the database.
  void leave(const tenancy& tenant) noexcept;

  /// Runs `action`, and throws if the tenancy is over or `action` fails. A failure closes the database, and corruption
  /// wipes it, so that the next `enter` starts afresh.
  void use(const tenancy& tenant, const std::function<rocks::Status(rocks::DB&)>& action);
  /// As `state_store::write`. Throws as `use` does.
  void write(const tenancy& tenant, std::span<const state_change> changes, std::string_view checkpoint);

 private:
  static void close_all() noexcept;
  void open(const options& tuning);
  [[nodiscard]] rocks::Status flush();
  [[nodiscard]] rocks::Status make_room_in_caches();
  void close(const rocks::Status& cause) noexcept;
  [[nodiscard]] bool holds(const tenancy& tenant) const;
  [[noreturn]] void fail(std::string_view cause) const;

  const std::filesystem::path group_;
  std::shared_mutex mutex_;  // Shared while `db_` is in use.
  std::condition_variable_any left_;
  std::optional<place> place_;
  std::unique_ptr<rocks::DB> db_;
  std::map<std::string, std::shared_ptr<write_cache>> tenants_;
  std::size_t room_for_caches_ = 0;
  std::size_t write_buffer_size_ = 0;
  std::atomic<std::size_t> added_bytes_ = 0;  // At most this has gone into the caches since they were last measured.
  std::chrono::milliseconds flush_interval_{};
  std::atomic<std::chrono::steady_clock::time_point> flushed_;
};

}  // namespace troupe::rocksdb
