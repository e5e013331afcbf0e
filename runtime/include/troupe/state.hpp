// Durable state that moves together with a partition's progress. docs/guide/state.md is the manual.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/detail/pinned.hpp>
#include <troupe/record.hpp>
#include <vector>

namespace troupe {

/// The named values of one record's lane. An attempt sees its own writes; they apply only if it succeeds.
class state : private detail::pinned {
 public:
  /// Nothing if there is no such value. If the store is out of reach it throws, and the record waits.
  [[nodiscard]] virtual std::optional<std::string> get(std::string_view name) = 0;
  /// Throws `invalid_output` if the key, name and value together are larger than an output may be.
  virtual void put(std::string_view name, std::string value) = 0;
  /// Does nothing if there is no such value.
  virtual void erase(std::string_view name) = 0;
};

/// One write to a `state_store`. Keys and values may have any bytes, and a key is never empty.
struct state_change {
  std::string key{};                   ///< The lane and the name.
  std::optional<std::string> value{};  ///< Nothing erases it.
};

/// Whose state a store keeps.
struct state_scope {
  std::string group;       ///< The `group.id`.
  topic_partition source;  ///< The partition.
};

/// One partition's state, from its assignment on; implement it to add a database. Any member may throw. The store is
/// then destroyed and opened again, so the outcome of a `write` that throws may be unknown.
class state_store : private detail::pinned {
 public:
  ~state_store() override = default;

  /// What the last `write` before the opening was given; empty if there was none.
  [[nodiscard]] virtual std::string checkpoint() = 0;
  /// Several threads call it at once, also during a `write`.
  [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) = 0;
  /// Applies the changes in order and replaces the checkpoint, all or nothing. One call runs at a time.
  virtual void write(std::span<const state_change> changes, std::string_view checkpoint) = 0;
  /// Erases all keys and the checkpoint. Only a `state_home::changelog` store is asked to, and before any `get`.
  virtual void clear() = 0;
  /// The first `most` keys from `first` up to `end`, in the order of their unsigned bytes. Only entities and
  /// `expire_after` need it. It is never called during a `write`.
  [[nodiscard]] virtual std::vector<std::string> keys(std::string_view /*first*/, std::string_view /*end*/,
                                                      std::size_t /*most*/) {
    throw std::logic_error{"timers need a store that lists its keys; override state_store::keys, or use RocksDB"};
  }
};

/// Which copy of the state is the true one.
enum class state_home : std::uint8_t {
  /// A compacted topic, written in Kafka's transactions. The store is a cache, and a crash may take its newest writes.
  changelog,
  /// The store, which all members share. Its `write` must throw unless the store is just as this object last saw it,
  /// and nobody has opened it since.
  store,
};

/// For `route_options::state`. Each store has a function that makes one, such as `troupe::rocksdb::state`.
struct state_backend {
  /// Opens a partition's store. Several threads call it at once. While it throws, the partition waits.
  /// A changelog's store must wait, or throw, for as long as an earlier object has the same data.
  std::function<std::unique_ptr<state_store>(const state_scope&)> open{};
  /// What the store is to the state.
  state_home home = state_home::changelog;
};

}  // namespace troupe
