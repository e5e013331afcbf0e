#include "core/mailbox/mailbox.hpp"

#include <algorithm>
#include <iterator>

#include "core/base/invariant.hpp"

namespace troupe::core {

void mailbox::receive(const std::shared_ptr<const chunk>& records) {
  store_.begin_chunk(records);
  for (const record_data& each : records->records) {
    if (!offsets_.arrives(each.offset)) continue;
    const slot which = store_.hold(each);
    offsets_.add(which, each.offset);
    states_.set(which, {.now = barred_.contains(each.offset) ? phase::barred : phase::queued});
    unreached_.push_back(which);
    unreached_bytes_ += each.size();
  }
  store_.end_chunk();
}

std::vector<slot> mailbox::take(std::size_t most, offset_range within) {
  // Parked records are the oldest, and would keep the others waiting for as long as their lanes catch up.
  others_go_first_ = !others_go_first_;
  if (!parked().empty() && others_go_first_) [[unlikely]] {
    const std::int64_t first_unparked = std::max(within.begin, offsets_.next_unparked().value_or(0));
    if (std::vector<slot> taken = take_oldest(most, {first_unparked, within.end}); !taken.empty()) return taken;
  }
  return take_oldest(most, within);
}

std::vector<slot> mailbox::take_oldest(std::size_t most, offset_range within) {
  ++takes_;
  std::vector<slot> taken;
  taken.reserve(std::min(most, ready_.size() + unreached_.size()));
  // Records that dispatch has reached always run, even when the metadata is full: only they can make room.
  for (auto next = ready_.lower_bound(within.begin);
       taken.size() < most && next != ready_.end() && next->first < within.end; next = ready_.erase(next)) {
    take_lane(next->second, taken, most, within.end);
  }
  while (taken.size() < most && can_reach(within)) reach_next_record(taken);
  return taken;
}

std::vector<slot> mailbox::take_probe(offset_range within) {
  ++takes_;
  std::vector<slot> taken;
  while (can_reach(within)) reach_next_record(taken);
  for (const slot each : std::exchange(taken, {})) put_back(each);

  const auto tries = [this](const auto& entry) {
    return states_[entry.second].past.waits + states_[entry.second].past.failures;
  };
  const auto oldest = std::make_reverse_iterator(ready_.lower_bound(within.begin));
  const auto least =
      std::ranges::min_element(std::make_reverse_iterator(ready_.lower_bound(within.end)), oldest, {}, tries);
  if (least == oldest) return taken;
  if (gets_token(least->second)) states_[taken.emplace_back(least->second)].now = phase::running;
  ready_.erase(std::prev(least.base()));
  return taken;
}

bool mailbox::leads_its_lane(slot which) const {
  const lane* own = lanes_.find(store_[which].lane);
  return own != nullptr && own->first_unhandled == which;
}

bool mailbox::is_next_in_lane(slot which) const {
  const std::uint64_t id = store_[which].lane;
  return leads_its_lane(which) || (which == oldest() && lanes_.find(id) == nullptr && parked().find(id) == nullptr);
}

void mailbox::take_out_of_turn(slot which) {
  if (std::vector<slot> reached; !unreached_.empty() && unreached_.front() == which) reach_next_record(reached);
  ready_.erase(store_[which].offset);
  absl::erase_if(waiting_, [which](const auto& entry) { return entry.second == which; });
  std::erase(barred_and_due_, which);  // Reaching it just now calls it up, if it is barred.
  states_[which].now = phase::running;
}

std::optional<std::int64_t> mailbox::first_to_try(offset_range within, bool or_stalled) const {
  std::optional<std::pair<int, std::int64_t>> least_tried;
  for (auto next = ready_.lower_bound(within.begin); next != ready_.end() && next->first < within.end; ++next) {
    const history& past = states_[next->second].past;
    if (!past.stalled()) return next->first;
    const std::pair own{past.failures + past.waits, next->first};
    least_tried = std::min(own, least_tried.value_or(own));
  }
  if (can_reach(within)) return dispatch_position();
  return or_stalled && least_tried ? std::optional{least_tried->second} : std::nullopt;
}

bool mailbox::tried_before(std::int64_t end, bool with_parked) const {
  if (!offsets_.position() || dispatch_position() < end) return false;
  const auto catches_up = [&](const parked_lane& each) { return each.from < end && !is_stopped(each.id); };
  if (with_parked && std::ranges::any_of(parked().all(), catches_up)) return false;
  const offset_list& unfinished = offsets_.unfinished();
  for (slot each = unfinished.oldest(); each != slot::none && unfinished[each].offset < end;
       each = unfinished[each].newer) {
    if (states_[each].now == phase::barred) continue;
    const history& past = states_[each].past;
    if (lanes_.at(store_[each].lane).first_unhandled == each && !past.has_failed()) return false;
  }
  return true;
}

bool mailbox::settled_before(std::int64_t end) const {
  if (!offsets_.position() || dispatch_position() < end || parked().oldest_or(end) < end) return false;
  const offset_list& unfinished = offsets_.unfinished();
  for (slot each = unfinished.oldest(); each != slot::none && unfinished[each].offset < end;
       each = unfinished[each].newer) {
    if (states_[each].now == phase::handled) return false;
    if (states_[lanes_.at(store_[each].lane).first_unhandled].now != phase::barred) return false;
  }
  return true;
}

void mailbox::reach_barred() {
  ++takes_;
  std::vector<slot> none;
  while (can_reach(all_offsets) && states_[unreached_.front()].now == phase::barred) reach_next_record(none);
}

std::int64_t mailbox::dispatch_position() const {
  return unreached_.empty() ? offsets_.position().value_or(0) : store_[unreached_.front()].offset;
}

bool mailbox::can_reach(offset_range within) const {
  if (unreached_.empty() || !room_.available() || lanes_have_changed_) return false;
  const std::int64_t offset = store_[unreached_.front()].offset;
  return within.begin <= offset && offset < within.end;
}

void mailbox::recall(std::int64_t offset, past_attempts past) {
  failed_.try_emplace(offset, remembered{std::move(past)});
  last_recalled_ = std::max(last_recalled_, offset);
}

void mailbox::remember(slot which, past_attempts past) {
  failed_.insert_or_assign(store_[which].offset, remembered{std::move(past), which});
  states_[which].is_remembered = true;
}

const std::map<std::int64_t, mailbox::remembered>& mailbox::failed() {
  std::erase_if(failed_, [this](const auto& entry) {
    const auto may_have_it = [&](const parked_lanes::entry& own) {
      return own.read_to <= entry.first && entry.first < own.end;
    };
    return entry.second.which == slot::none && entry.first < dispatch_position() &&
           std::ranges::none_of(parked().all(), may_have_it);
  });
  return failed_;
}

void mailbox::recall_one(slot which, lane& own) {
  const auto known = failed_.find(store_[which].offset);
  if (known == failed_.end()) return;
  remembered& earlier = known->second;
  earlier.which = which;
  state& current = states_[which];
  current.is_remembered = true;
  if (current.now != phase::queued) return;
  current.past.failures = earlier.used;
  current.past.is_waiting = earlier.reason == wait_reason::unavailable;
  current.past.held = earlier.reason == wait_reason::held;
  current.past.proof = earlier.proof;
  if (!earlier.due) return;
  own.taken_whole_in = 0;
  put_back(which, *earlier.due);
}

// One that does not lead its lane is asked again when it does.
bool mailbox::gets_token(slot which) {
  if (!limit_) [[likely]] {
    return true;
  }
  const std::optional<time_point> due = limit_->take(store_[which].lane, now_);
  states_[which].is_limited = due.has_value();
  if (due && leads_its_lane(which)) put_back(which, *due);
  return !due;
}

void mailbox::call_up_barred(slot which) {
  states_[which].now = phase::running;
  barred_and_due_.push_back(which);
}

void mailbox::take_lane(slot first, std::vector<slot>& taken, std::size_t most, std::int64_t end) {
  slot next = first;
  while (next != slot::none && states_[next].now == phase::queued && taken.size() < most && store_[next].offset < end &&
         gets_token(next)) {
    states_[next].now = phase::running;
    taken.push_back(next);
    if (heads_only_) return;
    next = states_[next].next_in_lane;
  }
  if (next == slot::none) lanes_.at(store_[taken.back()].lane).taken_whole_in = takes_;
}

void mailbox::reach_next_record(std::vector<slot>& taken) {
  const slot which = unreached_.front();
  if (!parked().empty() && passes_over(which)) [[unlikely]] {
    return;
  }
  unreached_.pop_front();
  if (unreached_.size() > look_ahead) warm_up(unreached_[look_ahead]);
  const record_data& record = store_[which];
  unreached_bytes_ -= record.size();
  room_.enter(which, record.offset, record.lane);
  ++changes_;

  lane& own = lanes_.enter(record.lane);
  if (!join_lane(which, own)) return;
  const bool starts = gets_token(which);
  if (heads_only_ || !starts) own.taken_whole_in = 0;
  if (!starts) return;
  states_[which].now = phase::running;
  taken.push_back(which);
}

bool mailbox::join_lane(slot which, lane& own) {
  (own.newest == slot::none ? own.oldest : states_[own.newest].next_in_lane) = which;
  own.newest = which;
  if (own.first_unhandled == slot::none) {
    own.first_unhandled = which;
    own.taken_whole_in = takes_;
  }
  if (states_[which].now == phase::barred) [[unlikely]] {
    own.taken_whole_in = 0;
    if (own.first_unhandled == which) call_up_barred(which);
  }
  if (store_[which].offset <= last_recalled_) [[unlikely]] {
    recall_one(which, own);
  }
  return own.taken_whole_in == takes_;
}

void mailbox::put_back(slot which) {
  const record_data& record = store_[which];
  if (limit_ && states_[which].now == phase::running) limit_->give_back(record.lane);
  states_[which].now = phase::queued;
  if (lanes_.at(record.lane).first_unhandled == which) ready_.emplace(record.offset, which);
}

void mailbox::put_back(slot which, time_point due) {
  states_[which].now = phase::waiting;
  waiting_.emplace(due, which);
  ++changes_;
}

bool mailbox::wake_early(std::int64_t offset) {
  const auto known = failed_.find(offset);
  if (known == failed_.end() || !known->second.due) return false;
  const auto [first, last] = waiting_.equal_range(*std::exchange(known->second.due, std::nullopt));
  const slot which = known->second.which;
  const auto found = std::find_if(first, last, [which](const auto& entry) { return entry.second == which; });
  if (found == last) return which == slot::none;
  waiting_.erase(found);
  put_back(which);
  return true;
}

void mailbox::wake(time_point now) {
  now_ = now;
  for (; next_due() <= now; waiting_.erase(waiting_.begin())) put_back(waiting_.begin()->second);
}

void mailbox::handled(slot which) {
  lane& own = lanes_.at(store_[which].lane);
  invariant(states_[which].now == phase::running && own.first_unhandled == which,
            "a lane's records are handled once, in order");
  states_[which].now = phase::handled;
  if (!exact_ && !states_[which].is_parked) room_.leave(which);
  if (states_[which].is_remembered) failed_.erase(store_[which].offset);

  const slot next = states_[which].next_in_lane;
  own.first_unhandled = next;
  if (next != slot::none && states_[next].now == phase::queued) ready_.emplace(store_[next].offset, next);
  if (next != slot::none && states_[next].now == phase::barred) call_up_barred(next);
  finish_from_oldest(own);
}

void mailbox::give_up(slot which) {
  if (const slot next = states_[which].next_in_lane; next != slot::none) {
    states_[next].past.proof.bad_for = states_[which].past.proof.for_next_in_lane();
  }
  handled(which);
}

void mailbox::blame_all() {
  for (slot each = oldest(); each != slot::none; each = offsets_.unfinished()[each].newer) {
    states_[each].past.proof.blamed = true;
  }
  for (const parked_lane& own : parked().all()) {
    for (slot each = head_of(own.id); each != slot::none; each = states_[each].next_in_lane) {
      states_[each].past.proof.blamed = true;
    }
  }
}

void mailbox::acknowledge(slot which) {
  invariant(states_[which].outputs > 0, "an output is acknowledged once");
  if (--states_[which].outputs == 0) finish_from_oldest(lanes_.at(store_[which].lane));
}

bool mailbox::holds(slot which, std::int64_t offset) const {
  return store_.has_used(which) && states_[which].now != phase::finished && store_[which].offset == offset;
}

// The tables keep the size that the most records have needed, and the budget has lent the room for that.
void mailbox::compact(const load& share) {
  store_.compact(share);
  if (store_.held().records > 0 || bookkeeping_for(store_.slots_made()).below(share)) return;
  store_ = {};
  states_ = {};
  lanes_ = {};
  room_ = {};
  offsets_.shrink();
  reserve_room();
}

void mailbox::finish_from_oldest(lane& own) {
  slot& oldest = own.oldest;
  while (oldest != slot::none && states_[oldest].now == phase::handled && states_[oldest].outputs == 0) {
    states_[oldest].now = phase::finished;
    const slot next = states_[oldest].next_in_lane;
    if (on_finish_) on_finish_(oldest);
    if (states_[oldest].is_parked) [[unlikely]] {
      parked().finish(store_[oldest], next != slot::none && states_[next].is_parked ? &store_[next] : nullptr);
    } else {
      if (exact_) room_.leave(oldest);
      offsets_.finish(oldest);
    }
    store_.release(oldest);
    ++finished_count_;
    oldest = next;
  }
  if (oldest == slot::none) lanes_.erase(own);
}

}  // namespace troupe::core
