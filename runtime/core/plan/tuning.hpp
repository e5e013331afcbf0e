// The settings that Troupe's own decisions depend on.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <troupe/record.hpp>

namespace troupe::core {

/// How the log is written.
enum class log_format : std::uint8_t { text, json };

/// Checked values; the initialisers are the defaults.
struct tuning {
  std::size_t budget_records = 500'000;                ///< Unfinished records in all mailboxes.
  std::size_t budget_bytes = std::size_t{128} << 20U;  ///< Half for mailboxes, half for librdkafka's prefetch.
  std::size_t largest_handoff = 4'096;                 ///< `max.poll.records`.
  std::size_t largest_batch = SIZE_MAX;                ///< The same, if it was set.
  std::size_t largest_output = 1'048'588;              ///< The producer's `message.max.bytes`.
  std::size_t most_abandoned_threads = 256;            ///< More stuck threads than this stop the consumer.
  std::chrono::milliseconds commit_interval{1'000};
  std::chrono::milliseconds drain_timeout{5'000};      ///< How long a revoke waits for running calls and outputs.
  std::chrono::milliseconds shutdown_timeout{25'000};  ///< From the stop request to the end, whatever happens.
  std::chrono::milliseconds lease{30'000};             ///< How long work goes on with no proof of membership.
  std::size_t quarantine_kills = 2;  ///< A record that kills the process this often while alone is out of attempts.
  bool transactions = false;         ///< Outputs and offsets commit in Kafka transactions.
  std::chrono::milliseconds liveness_timeout{60'000};  ///< How long a silence or a standstill is still alive.
  bool recount = false;               ///< Records that the state has counted may run on top of it again.
  std::size_t scheduler_threads = 1;  ///< That run the actors.
  bool until_end = false;             ///< It stops once the group has finished what the topics held at its start.
  std::optional<timestamp> from{};    ///< Where a partition with no commit starts.

  /// How long a revoke tries to commit.
  static constexpr std::chrono::milliseconds revoke_commit_timeout{5'000};

  /// Whether no partition starts before `fetch_bounds` are known.
  [[nodiscard]] constexpr bool has_bounds() const { return until_end || from; }
  /// How long calls get to notice a stop request once a drain is over.
  [[nodiscard]] constexpr std::chrono::milliseconds interrupt_grace() const {
    return std::min({std::chrono::milliseconds{500}, drain_timeout / 5, shutdown_timeout / 20});
  }
  /// The rest of the shutdown timeout is for leaving the group.
  [[nodiscard]] constexpr std::chrono::milliseconds time_for_actors_to_stop() const {
    return shutdown_timeout * 9 / 10;
  }
};

}  // namespace troupe::core
