#include "actors/partition/lane_check.hpp"

#include <algorithm>

namespace troupe::core {

lane_check::lane_check(const parked_lanes& inherited) : left_{all_offsets.end, 0} {
  for (const parked_lane& each : inherited.all()) {
    expected own{{each.from_is_record ? each.from + 1 : each.from, each.end}, each.records};
    if (each.from_is_record) own.missing.remove(each.from);
    if (own.within.begin == own.within.end) continue;
    unproven_.emplace(each.id, own);
    left_ = {std::min(left_.begin, own.within.begin), std::max(left_.end, own.within.end)};
  }
}

std::optional<std::int64_t> lane_check::position() const {
  return !unproven_.empty() && left_.begin < left_.end ? std::optional{left_.begin} : std::nullopt;
}

void lane_check::see(const records_refetched& found) {
  if (!position() || found.read.begin > left_.begin || found.read.end <= left_.begin) return;
  for (const record_data& each : found.all()) {
    const auto lane = each.offset >= left_.begin ? unproven_.find(each.lane) : unproven_.end();
    if (lane == unproven_.end()) continue;
    auto& [within, missing] = lane->second;
    if (within.begin <= each.offset && each.offset < within.end) missing.remove(each.offset);
  }
  left_.begin = found.read.end;
  // What retention has deleted cannot be counted, and has been reported.
  std::erase_if(unproven_, [&](const auto& entry) {
    const auto& [within, missing] = entry.second;
    return within.begin < found.deleted_before || (within.end <= left_.begin && missing == offset_tally{});
  });
}

std::optional<std::int64_t> lane_check::limit_of(std::uint64_t lane) const {
  const auto found = unproven_.find(lane);
  return found == unproven_.end() ? std::nullopt : std::optional{found->second.within.begin};
}

}  // namespace troupe::core
