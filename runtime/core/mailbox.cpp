#include "core/mailbox.hpp"

#include <algorithm>

#include "core/invariant.hpp"

namespace troupe::core {

void mailbox::receive(const std::shared_ptr<const chunk>& records) {
  store_.begin_chunk(records);
  for (const record_data& each : records->records) {
    if (!ledger_.arrives(each.offset)) continue;
    const slot which = store_.hold(each);
    ledger_.add(which, each.offset);
    states_.set(which, {});
    unreached_.push_back(which);
  }
  store_.end_chunk();
}

std::vector<slot> mailbox::take(std::size_t most) {
  ++takes_;
  std::vector<slot> taken;
  taken.reserve(std::min(most, ready_.size() + unreached_.size()));
  // Records that dispatch has reached always run, even when the metadata is full: only they can make room.
  while (taken.size() < most && !ready_.empty()) take_ready_lane(taken, most);
  while (taken.size() < most && !unreached_.empty() && room_.available()) reach_next_record(taken);
  return taken;
}

std::vector<slot> mailbox::take_probe() {
  ++takes_;
  std::vector<slot> taken;
  const auto least =
      std::ranges::min_element(ready_, {}, [this](const auto& entry) { return states_[entry.second].past.waits; });
  if (least == ready_.end() || states_[least->second].past.waits > 0) {
    while (taken.empty() && !unreached_.empty() && room_.available()) reach_next_record(taken);
  }
  if (taken.empty() && least != ready_.end()) {
    states_[taken.emplace_back(least->second)].now = stage::running;
    ready_.erase(least);
  }
  return taken;
}

void mailbox::take_ready_lane(std::vector<slot>& taken, std::size_t most) {
  slot next = ready_.begin()->second;
  ready_.erase(ready_.begin());
  while (next != slot::none && states_[next].now == stage::queued && taken.size() < most) {
    states_[next].now = stage::running;
    taken.push_back(next);
    next = states_[next].next_in_lane;
  }
  if (next == slot::none) lanes_.at(store_[taken.back()].lane).taken_whole_in = takes_;
}

void mailbox::reach_next_record(std::vector<slot>& taken) {
  const slot which = unreached_.front();
  unreached_.pop_front();
  const record_data& record = store_[which];
  room_.enter(which, record.offset, record.lane);

  lane& own = lanes_[record.lane];
  (own.newest == slot::none ? own.oldest : states_[own.newest].next_in_lane) = which;
  own.newest = which;
  if (own.first_unhandled == slot::none) {
    own.first_unhandled = which;
    own.taken_whole_in = takes_;
  }
  if (own.taken_whole_in != takes_) return;
  states_[which].now = stage::running;
  taken.push_back(which);
}

void mailbox::put_back(slot which) {
  states_[which].now = stage::queued;
  const record_data& record = store_[which];
  if (lanes_.at(record.lane).first_unhandled == which) ready_.emplace(record.offset, which);
}

void mailbox::put_back(slot which, time_point due) {
  states_[which].now = stage::waiting;
  waiting_.emplace(due, which);
}

void mailbox::wake(time_point now) {
  for (; next_due() <= now; waiting_.erase(waiting_.begin())) put_back(waiting_.begin()->second);
}

void mailbox::handled(slot which) {
  const auto found = lanes_.find(store_[which].lane);
  invariant(states_[which].now == stage::running && found->second.first_unhandled == which,
            "a lane's records are handled once, in order");
  states_[which].now = stage::handled;
  room_.leave(which);

  const slot next = states_[which].next_in_lane;
  found->second.first_unhandled = next;
  if (next != slot::none && states_[next].now == stage::queued) ready_.emplace(store_[next].offset, next);
  finish_from_oldest(found);
}

void mailbox::acknowledge(slot which) {
  invariant(states_[which].outputs > 0, "an output is acknowledged once");
  if (--states_[which].outputs == 0) finish_from_oldest(lanes_.find(store_[which].lane));
}

bool mailbox::holds(slot which, std::int64_t offset) const {
  return states_[which].now != stage::finished && store_[which].offset == offset;
}

void mailbox::finish_from_oldest(lane_map::iterator found) {
  slot& oldest = found->second.oldest;
  while (oldest != slot::none && states_[oldest].now == stage::handled && states_[oldest].outputs == 0) {
    states_[oldest].now = stage::finished;
    ledger_.finish(oldest);
    store_.release(oldest);
    ++finished_count_;
    oldest = states_[oldest].next_in_lane;
  }
  if (oldest == slot::none) lanes_.erase(found);
}

}  // namespace troupe::core
