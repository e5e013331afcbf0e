// How a mailbox lets a lane's records go, and takes them back. docs/internals/parking.md tells the whole story.
#include <algorithm>

#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

// One that runs, waits or has a past would lose that.
slot mailbox::last_to_keep(slot head, const load& keep) const {
  slot last = head;
  load behind;
  for (slot each = states_[head].next_in_lane; each != slot::none; each = states_[each].next_in_lane) {
    const state& own = states_[each];
    if (behind.below(keep) || (own.now != phase::queued && own.now != phase::barred) || own.is_remembered) last = each;
    behind += cost_of(store_[each]);
  }
  return last;
}

load mailbox::weigh_lane(slot head, const load& keep) const {
  const std::int64_t last_kept = store_[last_to_keep(head, keep)].offset;
  load sum{states_[head].is_parked ? 0 : 1, 0};
  for (slot each = states_[head].next_in_lane; each != slot::none; each = states_[each].next_in_lane) {
    const load cost = cost_of(store_[each]);
    sum += store_[each].offset > last_kept ? cost : load{states_[each].is_parked ? 0 : 1, 0};
  }
  return sum;
}

void mailbox::park(slot head, const load& keep, lane_source source) {
  lane& own = lanes_.at(store_[head].lane);
  for (slot each = own.oldest; each != slot::none; each = states_[each].next_in_lane) {
    if (std::exchange(states_[each].is_parked, true)) continue;
    if (exact_ || states_[each].now != phase::handled) room_.leave(each);
    offsets_.finish(each);
    parked().add(store_[each], source);
  }
  own.newest = last_to_keep(head, keep);
  slot gone = std::exchange(states_[own.newest].next_in_lane, slot::none);
  for (; gone != slot::none; gone = states_[gone].next_in_lane) {
    states_[gone].now = phase::finished;
    parked().drop(store_[gone]);
    store_.release(gone);
  }
  reserve_room();
}

// A lane's records are parked in order, so one that is older than its parked ones was in another lane then.
bool mailbox::passes_over(slot which) {
  const record_data& record = store_[which];
  const parked_lanes::entry* own = parked().find(record.lane);
  if (own == nullptr) return false;
  if (record.offset < own->end) return lanes_have_changed_ = true;
  const bool would_wait = is_stopped(record.lane) && states_[lanes_.at(record.lane).newest].is_parked;
  if (!own->is_behind() && !would_wait) return false;
  unreached_.pop_front();
  unreached_bytes_ -= record.size();
  states_[which].now = phase::finished;
  offsets_.finish(which);
  parked().pass(record);
  store_.release(which);
  return true;
}

void mailbox::readmit(const std::shared_ptr<const chunk>& records) {
  ++takes_;
  store_.begin_chunk(records);
  for (const record_data& each : records->records) {
    const slot which = store_.hold(each);
    states_.set(which, {.now = barred_.contains(each.offset) ? phase::barred : phase::queued, .is_parked = true});
    parked().readmit(each);
    if (join_lane(which, lanes_.enter(each.lane))) put_back(which);
  }
  store_.end_chunk();
}

slot mailbox::head_of(std::uint64_t lane) const {
  const core::lane* own = lanes_.find(lane);
  if (own == nullptr) return slot::none;
  return own->first_unhandled != slot::none ? own->first_unhandled : own->oldest;
}

bool mailbox::is_stopped(std::uint64_t lane) const {
  const slot head = head_of(lane);
  if (head == slot::none || states_[head].now == phase::handled) return false;
  return states_[head].now == phase::barred || states_[head].past.has_failed();
}

bool mailbox::may_come_back(std::int64_t offset) const {
  return std::ranges::any_of(parked().all(), [&](const parked_lanes::entry& own) {
    if (!own.spans(offset)) return false;
    if (offset >= own.read_to) return !is_stopped(own.id);
    const lane* held = lanes_.find(own.id);
    slot each = held != nullptr ? held->oldest : slot::none;
    while (each != slot::none && store_[each].offset < offset) each = states_[each].next_in_lane;
    return each != slot::none && store_[each].offset == offset;
  });
}

}  // namespace troupe::core
