#include "observe/vitals.hpp"

#include <fmt/core.h>

#include "core/ports.hpp"

namespace troupe::observe {

health vitals::liveness(core::time_point now) const {
  const auto since = [now](core::time_point then) {
    return core::readable(std::chrono::floor<std::chrono::seconds>(now - then));
  };
  // A kill would only cut the drain short: the shutdown has a timeout of its own.
  if (stopping) return {true, "shutting down"};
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

health vitals::readiness() const {
  if (stopping) return {false, "draining, in order to stop"};
  if (!joined) return {false, "waiting to join the group"};
  if (opening > 0) return {false, fmt::format("loading the offsets or the state of {} partition(s)", opening)};
  if (!lease_held) return {false, "no commit succeeds, so the group may have dropped this member"};
  return {true, "in the group, with its state loaded"};
}

}  // namespace troupe::observe
