// What `context::state` gives a handler.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <troupe/state.hpp>

#include "core/attempt/call_environment.hpp"

namespace troupe::core {

/// Collects one attempt's writes. It can serve one record after another, and then shows each the writes of those that
/// succeeded, since their partition has yet to hear of them.
class lane_state final : public state {
 public:
  explicit lane_state(const call_environment& environment) : environment_{environment} {}

  /// Scopes it to this record's lane, unless the attempt has done so already.
  void enter(const record& given);
  /// Whether the attempt has written, or failed to read.
  [[nodiscard]] bool touched() const { return !writes_.empty() || unread_; }
  /// Whether a `get` failed. The attempt must not count then, even if the handler caught that.
  [[nodiscard]] bool unread() const { return unread_; }
  /// Ends the attempt. Returns its writes if it `succeeded`.
  [[nodiscard]] state_writes take(bool succeeded);
  /// The next attempt may be in another lane.
  void leave() { prefix_.clear(); }

  [[nodiscard]] std::optional<std::string> get(std::string_view name) override;
  void put(std::string_view name, std::string value) override { write(name, std::move(value)); }
  void erase(std::string_view name) override { write(name, std::nullopt); }

  /// As `get`, and as `put` or `erase`, but with a whole key of the store.
  [[nodiscard]] std::optional<std::string> read_key(const std::string& key);
  void write_key(std::string key, std::optional<std::string> value);

 private:
  using values = absl::flat_hash_map<std::string, std::optional<std::string>>;

  void write(std::string_view name, std::optional<std::string> value);
  void move_expiry(const std::string& key, bool has_value);

  const call_environment& environment_;
  std::string prefix_;
  values writes_;
  values earlier_;
  bool unread_ = false;
};

}  // namespace troupe::core
