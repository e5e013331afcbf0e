// What becomes of a record, or of a sink's item, after a call that did not succeed.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <troupe/options.hpp>

#include "core/attempt/attempt.hpp"

namespace troupe::core {

/// The route's answer to a failure.
struct retry_decision {
  enum class kind : std::uint8_t {
    retry,        ///< Try again after `wait`.
    hold,         ///< The same, though it is out of attempts.
    retry_topic,  ///< Copy it to the retry topic of `tier`, to run after `wait`.
    dead_letter,  ///< Write a dead letter in its place.
    stop,         ///< Leave it unfinished, and stop the consumer.
  };

  kind what;
  std::chrono::milliseconds wait{};
  int tier = 0;
};

/// For a `retry` or a `reject`. `failures` counts this one; `chance` is any random number. `tier` numbers the retry
/// topic that the record was read from, and is 0 for the route's own. Leave it out where no retry topic may be used.
retry_decision decide_retry(const attempt& failed, int failures, const route_options& route, std::uint64_t chance,
                            std::optional<int> tier = std::nullopt);

}  // namespace troupe::core
