#include "core/offsets/parking.hpp"

#include <algorithm>
#include <cmath>

namespace troupe::core {

// One step of SplitMix64.
offset_tally offset_tally::of(std::int64_t offset) {
  auto mixed = static_cast<std::uint64_t>(offset) + 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ mixed >> 30U) * 0xBF58476D1CE4E5B9U;
  mixed = (mixed ^ mixed >> 27U) * 0x94D049BB133111EBU;
  return {1, static_cast<std::uint32_t>(mixed ^ mixed >> 31U) & mask};
}

void parked_lane::narrow(offset_range within) {
  const offset_range kept{std::max(from, within.begin), std::min(end, within.end)};
  if (kept.begin < kept.end && kept != offset_range{from, end}) {
    const double part = static_cast<double>(kept.end - kept.begin) / static_cast<double>(end - from);
    records.count = std::min<std::int64_t>(records.count, std::llround(part * static_cast<double>(records.count)));
  }
  from_is_record = from_is_record && kept.begin == from;
  from = kept.begin;
  end = kept.end;
}

const parked_lane* parking::find(std::uint64_t id) const {
  const auto found = std::ranges::lower_bound(lanes, id, {}, &parked_lane::id);
  return found != lanes.end() && found->id == id ? &*found : nullptr;
}

void parking::end_lanes_at(std::int64_t offset) {
  for (parked_lane& each : lanes) each.narrow({0, offset});
  std::erase_if(lanes, [](const parked_lane& each) { return each.from >= each.end; });
}

}  // namespace troupe::core
