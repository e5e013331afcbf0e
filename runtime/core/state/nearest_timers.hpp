// The part of a partition's timer index that is in memory.
#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <troupe/state.hpp>
#include <vector>

#include "core/formats/entity_formats.hpp"

namespace troupe::core {

/// Has every stored key of the index before `unread_from`, and no more than `capacity`. It knows only what the store
/// has, so a timer counts once its transaction has committed.
class nearest_timers {
 public:
  static constexpr std::size_t capacity = 1'024;

  /// The store has taken this change, which may be of any key.
  void note(const state_change& stored);
  /// Where the store must be read on from; nothing if all is here.
  [[nodiscard]] const std::optional<std::string>& unread_from() const { return unread_from_; }
  /// The store's first keys from there on, of which up to `capacity` were asked for.
  void add_read(std::vector<std::string> keys);

  /// No timer is earlier. Nothing if there is none.
  [[nodiscard]] std::optional<timestamp> first_time() const;
  /// Whether the first timer, if any, must be read from the store.
  [[nodiscard]] bool needs_reading() const { return keys_.empty() && unread_from_; }
  [[nodiscard]] std::size_t count_before(timestamp end) const;
  /// Removes and returns up to `most` keys with a time before `end`, apart from those that it `must_leave`. The caller
  /// erases them from the store, and until then they count as `taken`.
  [[nodiscard]] std::vector<std::string> take_before(timestamp end, std::size_t most,
                                                     const std::function<bool(const std::string&)>& must_leave);
  [[nodiscard]] std::size_t taken() const { return taken_.size(); }

 private:
  void trim();

  absl::btree_set<std::string> keys_;
  std::optional<std::string> unread_from_{index_begin};
  absl::flat_hash_set<std::string> taken_;
};

}  // namespace troupe::core
