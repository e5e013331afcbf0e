#include "actors/dispatcher/call_meter.hpp"

#include "actors/handler/messages.hpp"

namespace troupe::core {

void call_meter::time_handoff(const route_plan& route, std::size_t started, duration took) {
  if (started == 0 || route.kind() == detail::call_kind::async) return;
  if (route.kind() == detail::call_kind::batch) return count_into(times_, took);
  if (route.has_inbox() || started == 1 || took <= 2 * handoff_time_limit) return count_into(times_, took, started);
  // It was closed when its time was up, so only its last record can have been slow.
  const duration for_the_others = handoff_time_limit / 2;
  count_into(times_, for_the_others, started - 1);
  count_into(times_, took - for_the_others);
}

}  // namespace troupe::core
