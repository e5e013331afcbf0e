// One partition's state as its handlers see it: the writes that are not stored yet, over the store.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <troupe/state.hpp>

#include "core/attempt/attempt.hpp"
#include "core/state/nearest_timers.hpp"

namespace troupe::core {

/// A key's latest value, and how many writes it stands for.
struct merged_write {
  std::optional<std::string> value;
  std::size_t count = 0;
};
using merged_writes = absl::flat_hash_map<std::string, merged_write>;

/// Any thread may use it. Those from `get` to `read_timers` call the store, so they are not for an actor.
class partition_state {
 public:
  /// `checkpoint` is the store's, if `write_for_another` is to keep it. `dispose` gets a store that was not closed.
  partition_state(std::unique_ptr<state_store> store, std::string checkpoint,
                  std::function<void(std::shared_ptr<void>)> dispose)
      : dispose_{std::move(dispose)}, store_{std::move(store)}, checkpoint_{std::move(checkpoint)} {}
  partition_state(const partition_state&) = delete;
  partition_state& operator=(const partition_state&) = delete;
  ~partition_state() {
    if (store_) dispose_(std::move(store_));
  }

  /// Throws `state_unavailable`, and sets `fault`.
  [[nodiscard]] std::optional<std::string> get(const std::string& key);
  /// Throws whatever the store does.
  void write(const merged_writes& writes, std::string_view checkpoint);
  /// Likewise for a retry partition that shares the store, and sets `fault`. With no checkpoint, the last one stays.
  void write_for_another(std::span<const state_change> changes, std::optional<std::string_view> checkpoint);
  /// Lets go of the store, which an abandoned call or a stray completion would otherwise keep open.
  void close();

  /// A value without the writes on their way, and a checkpoint that is no newer. Throws whatever the store does.
  [[nodiscard]] std::pair<std::optional<std::string>, std::string> get_stored(const std::string& key);
  /// Reads the next part of the timer index, and follows it from the first call on. Throws, and sets `fault`.
  void read_timers();

  /// How the timer index stands.
  struct timer_outlook {
    std::optional<timestamp> first;
    bool needs_reading;
    std::size_t taken;
  };
  /// These three are as in `nearest_timers`. A timer that a call has changed is left until the store has that change.
  [[nodiscard]] timer_outlook timers() const;
  [[nodiscard]] std::size_t count_timers_before(timestamp end) const;
  [[nodiscard]] std::vector<std::string> take_timers_before(timestamp end, std::size_t most);

  [[nodiscard]] bool is_open() const;
  /// Why the store could not be read or shared, once that has happened.
  [[nodiscard]] std::optional<failure> fault() const;
  /// An attempt has succeeded with these.
  void overlay(const state_writes& writes);
  /// The store has these.
  void forget(const merged_writes& stored);

 private:
  [[nodiscard]] std::shared_ptr<state_store> open_store() const;
  void write_through(std::span<const state_change> changes, std::string_view checkpoint);

  std::function<void(std::shared_ptr<void>)> dispose_;
  mutable std::mutex mutex_;
  std::shared_ptr<state_store> store_;
  merged_writes overlay_;
  std::optional<failure> fault_;
  nearest_timers timers_;
  bool has_timers_ = false;                // Changes only under `writing_`.
  std::mutex writing_;                     // Held through a write or `read_timers`, and so never by an actor.
  std::optional<std::string> checkpoint_;  // Not known after a write that failed.
};

}  // namespace troupe::core
