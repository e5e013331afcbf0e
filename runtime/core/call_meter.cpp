#include "core/call_meter.hpp"

#include "core/host.hpp"

namespace troupe::core {

void call_meter::time_records(std::size_t started, duration took) {
  if (started < 2 || took <= 2 * handoff_patience) return count_into(times_, took, started);
  const duration for_the_others = handoff_patience / 2;
  count_into(times_, for_the_others, started - 1);
  count_into(times_, took - for_the_others);
}

}  // namespace troupe::core
