// One partition's state as its handlers see it: the writes that are not stored yet, over the store.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <troupe/state.hpp>

#include "core/attempt.hpp"

namespace troupe::core {

/// A key's latest value, and how many writes it stands for.
struct merged_write {
  std::optional<std::string> value;
  std::size_t count = 0;
};
using merged_writes = absl::flat_hash_map<std::string, merged_write>;

/// Any thread may use it. `get`, `write` and `close` call the store, so they are not for an actor.
class partition_state {
 public:
  explicit partition_state(std::unique_ptr<state_store> store) : store_{std::move(store)} {}

  /// Throws `state_unavailable`, and sets `fault`.
  [[nodiscard]] std::optional<std::string> get(const std::string& key);
  /// Throws whatever the store does.
  void write(const merged_writes& writes, std::string_view checkpoint) const;
  /// Lets go of the store, which an abandoned call or a stray completion would otherwise keep open.
  void close();

  /// Why the store could not be read, once that has happened.
  [[nodiscard]] std::optional<failure> fault() const;
  /// An attempt has succeeded with these.
  void overlay(const state_writes& writes);
  /// The store has these.
  void forget(const merged_writes& stored);

 private:
  [[nodiscard]] std::shared_ptr<state_store> open_store() const;

  mutable std::mutex mutex_;
  std::shared_ptr<state_store> store_;
  merged_writes overlay_;
  std::optional<failure> fault_;
};

}  // namespace troupe::core
