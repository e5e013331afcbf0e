#include "observe/status/health_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/messages/ports.hpp"

namespace troupe::observe {

health health_check::liveness(core::time_point now) const {
  const auto since = [now](core::time_point then) {
    return core::readable(std::chrono::floor<std::chrono::seconds>(std::max(now, then) - then));
  };
  if (ended) return {!failed, failed ? "stopped with a failure, which is in the log" : "stopped"};
  // Until its own timeout, a kill would only cut the drain short.
  if (stopping_since != core::never) {
    return {now - stopping_since <= shutdown_timeout, fmt::format("shutting down for {}", since(stopping_since))};
  }
  if (now - actors_heard_at > timeout) {
    return {false, fmt::format("the actors have not responded for {}", since(actors_heard_at))};
  }
  if (now - poller_heard_at > timeout) {
    return {false, fmt::format("the poller has not responded for {}", since(poller_heard_at))};
  }
  if (stall && now - stall->since > timeout) {
    return {false, fmt::format("{} has waited for {} while handlers were idle, for no known reason",
                               core::to_string(stall->source, stall->offset), since(stall->since))};
  }
  return {true, "the poller and the actors respond, and all work moves or waits for a reason"};
}

health health_check::readiness() const {
  if (ended) return {false, "stopped"};
  if (stopping_since != core::never) return {false, "draining, in order to stop"};
  if (!awaited.empty()) return {false, awaited};
  const std::string cause = last_error.empty() ? "" : "; the last error: " + last_error;
  if (!joined) return {false, "waiting to join the group" + cause};
  if (opening > 0) return {false, fmt::format("loading the offsets or the state of {} partition(s)", opening)};
  if (!lease_held) return {false, "no commit succeeds, so the group may have dropped this member" + cause};
  return {true, "in the group, with its state loaded"};
}

}  // namespace troupe::observe
