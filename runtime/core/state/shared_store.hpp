// How a retry partition uses the state of its source partition.
#pragma once

#include <memory>
#include <string>
#include <troupe/state.hpp>

#include "core/state/partition_state.hpp"

namespace troupe::core {

/// Reads and writes the source's store. A changelog's checkpoint is common to both. Any other is one partition's
/// progress, so this one's is kept as a value, and the source's stays.
class shared_store final : public state_store {
 public:
  shared_store(std::shared_ptr<partition_state> source, state_home home, std::string checkpoint_key)
      : source_{std::move(source)}, home_{home}, checkpoint_key_{std::move(checkpoint_key)} {}

  [[nodiscard]] std::string checkpoint() override { return source_->get(checkpoint_key_).value_or(""); }
  [[nodiscard]] std::optional<std::string> get(std::string_view key) override { return source_->get(std::string{key}); }
  void write(std::span<const state_change> changes, std::string_view checkpoint) override;
  void clear() override;

 private:
  std::shared_ptr<partition_state> source_;
  state_home home_;
  std::string checkpoint_key_;
};

}  // namespace troupe::core
