// Decides the answers to the liveness and readiness probes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/snapshot.hpp>

#include "core/base/time.hpp"

namespace troupe::observe {

/// A record that is ready while handlers are idle, and has not started.
struct stall {
  topic_partition source;
  std::int64_t offset;
  core::time_point since;
};

/// All that health depends on.
struct health_check {
  std::chrono::milliseconds timeout;
  std::chrono::milliseconds shutdown_timeout;
  core::time_point poller_heard_at;
  core::time_point actors_heard_at;
  std::optional<observe::stall> stall{};  ///< The longest.
  bool joined = false;
  std::size_t opening = 0;   ///< Partitions whose offsets or state are being loaded.
  std::string last_error{};  ///< The client's, which may say why it is out of its group.
  bool lease_held = true;
  core::time_point stopping_since = core::never;
  bool ended = false;
  bool failed = false;
  std::string awaited{};  ///< A table or a mailbox that is not ready.

  /// Fails only when a restart would help.
  [[nodiscard]] health liveness(core::time_point now) const;
  [[nodiscard]] health readiness() const;
};

}  // namespace troupe::observe
