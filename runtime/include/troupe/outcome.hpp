// What a handler or a sink answers.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace troupe {

/// How a call went. Return `done`, or make one with `retry`, `reject` or `unavailable`.
struct [[nodiscard]] outcome {
  /// The four answers.
  enum class kind : std::uint8_t { done, retry, reject, unavailable };

  kind what = kind::done;                            ///< Which answer it is.
  std::string why{};                                 ///< Goes into the log and the dead letter.
  std::optional<std::chrono::milliseconds> after{};  ///< Replaces the backoff before the next try.
};

/// The work is complete.
inline const outcome done{};

/// Uses one attempt. The record runs again after the route's backoff, and holds only its own lane meanwhile.
inline outcome retry(std::string why) { return {outcome::kind::retry, std::move(why), std::nullopt}; }

/// Uses one attempt. The record runs again once `after` has passed.
inline outcome retry(std::string why, std::chrono::milliseconds after) {
  return {outcome::kind::retry, std::move(why), after};
}

/// No attempt can succeed: the record is out of attempts at once.
inline outcome reject(std::string why) { return {outcome::kind::reject, std::move(why), std::nullopt}; }

/// A dependency is down. Uses no attempt, so the record waits as long as it takes and is never dead-lettered.
inline outcome unavailable(std::string why) { return {outcome::kind::unavailable, std::move(why), std::nullopt}; }

/// Likewise, and nothing is tried until `after` has passed, as a Retry-After header asks.
inline outcome unavailable(std::string why, std::chrono::milliseconds after) {
  return {outcome::kind::unavailable, std::move(why), after};
}

}  // namespace troupe
