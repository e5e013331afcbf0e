// The settings that Troupe's own decisions depend on.
#pragma once

#include <chrono>
#include <cstddef>

namespace troupe::core {

/// Checked values; the initialisers are the defaults.
struct tuning {
  std::size_t budget_records = 500'000;                ///< Unfinished records in all mailboxes.
  std::size_t budget_bytes = std::size_t{128} << 20U;  ///< Half for mailboxes, half for librdkafka's prefetch.
  std::size_t largest_handoff = 4'096;                 ///< `max.poll.records`.
  std::size_t largest_output = 1'048'588;              ///< The producer's `message.max.bytes`.
  std::size_t most_abandoned_threads = 256;            ///< More stuck threads than this stop the consumer.
  std::chrono::milliseconds commit_interval{1'000};
  std::chrono::milliseconds drain_timeout{5'000};      ///< How long a revoke waits for running calls and outputs.
  std::chrono::milliseconds shutdown_timeout{25'000};  ///< From the stop request to the end, whatever happens.
  std::chrono::milliseconds lease{30'000};             ///< How long work goes on with no proof of membership.
};

}  // namespace troupe::core
