// The compacted topic that is the home of a route's state.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <troupe/state.hpp>

#include "core/offsets/evidence.hpp"

namespace troupe::core {

/// Reads changelogs for any number of threads. Its calls block, and throw if they fail or are asked to stop.
class changelog_reader : public detail::pinned {
 public:
  /// A changelog partition as it is now.
  struct extent {
    std::uint32_t topic_id;  ///< As in `log_id`.
    std::int64_t end;        ///< Beyond open transactions too, since committed changes may follow one.
    std::int64_t start = 0;  ///< Above 0 if records were deleted. Compaction does not move it.
  };
  /// Takes changes in order. All before `next` have then been given.
  using receiver = std::function<void(std::span<const state_change> changes, std::int64_t next)>;

  /// Creates the topic, after the model of another, if it is missing.
  virtual extent prepare(const topic_partition& changelog, const std::string& model, const std::stop_token& stop) = 0;
  /// Gives the committed changes in `range`, a few megabytes at a time. It waits for open transactions to end.
  virtual void read(const topic_partition& changelog, offset_range range, const receiver& take,
                    const std::stop_token& stop) = 0;
};

}  // namespace troupe::core
