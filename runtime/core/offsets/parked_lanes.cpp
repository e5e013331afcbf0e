#include "core/offsets/parked_lanes.hpp"

#include "core/offsets/parking_sections.hpp"

namespace troupe::core {

parked_lanes::parked_lanes(const parking& inherited) : source_{inherited.source} {
  for (const parked_lane& each : inherited.lanes) lanes_.push_back({each, each.from});
}

std::int64_t parked_lanes::oldest_or(std::int64_t none) const {
  for (const entry& each : lanes_) none = std::min(none, each.from);
  return none;
}

std::size_t parked_lanes::bits(std::int64_t base) const {
  std::size_t sum = 0;
  for (const entry& each : lanes_) sum += bits_for(each, base);
  return sum;
}

void parked_lanes::add(const record_data& record, lane_source source) {
  source_ = source;
  if (find(record.lane) == nullptr) {
    lanes_.insert(std::ranges::lower_bound(lanes_, record.lane, {}, &entry::id),
                  {{.id = record.lane, .from = record.offset}});
  }
  pass(record);
  readmit(record);
}

void parked_lanes::pass(const record_data& record) {
  entry& lane = at(record.lane);
  lane.end = record.offset + 1;
  lane.records.add(record.offset);
}

void parked_lanes::drop(const record_data& record) {
  entry& lane = at(record.lane);
  lane.read_to = std::min(lane.read_to, record.offset);
  lane.held -= cost_of(record);
  lane.finished = 0;
}

void parked_lanes::readmit(const record_data& record) {
  entry& lane = at(record.lane);
  lane.read_to = record.offset + 1;
  if (lane.held.records == 0) move_on(lane, &record);
  lane.held += cost_of(record);
}

void parked_lanes::read_up_to(std::uint64_t id, std::int64_t offset) {
  entry& lane = at(id);
  lane.read_to = std::max(lane.read_to, std::min(offset, lane.end));
  if (lane.held.records == 0 && lane.read_to > lane.from) move_on(lane, nullptr);
}

void parked_lanes::finish(const record_data& record, const record_data* next) {
  entry& lane = at(record.lane);
  lane.held -= cost_of(record);
  ++lane.finished;
  move_on(lane, next);
}

// The record that was first is finished, or gone from the log.
void parked_lanes::move_on(entry& lane, const record_data* first) {
  const std::int64_t from = first != nullptr ? first->offset : lane.read_to;
  if (lane.from_is_record && lane.from < from) lane.records.remove(lane.from);
  lane.from = from;
  lane.from_is_record = first != nullptr;
  if (first != nullptr) lane.timestamp_ms = first->timestamp_ms;
  if (lane.from >= lane.end) lanes_.erase(lanes_.begin() + (&lane - lanes_.data()));
}

}  // namespace troupe::core
