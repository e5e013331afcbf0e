#include "core/offsets/offset_tracker.hpp"

#include <algorithm>
#include <utility>

#include "core/base/invariant.hpp"

namespace troupe::core {

offset_tracker::offset_tracker(const std::optional<progress>& inherited) {
  if (!inherited) return;
  const progress passed = inherited->passed();
  position_ = passed.next;
  leader_epoch_ = passed.leader_epoch;
  inherited_.assign(passed.finished.begin(), passed.finished.end());
  if (inherited->parked) parked_ = parked_lanes{*inherited->parked};
  if (!inherited_.empty()) finished_end_ = inherited_.back().end;
}

bool offset_tracker::arrives(std::int64_t offset) {
  reach(offset);
  const bool finished = !inherited_.empty() && inherited_.front().begin <= offset;
  reach(offset + 1);
  return !finished;
}

void offset_tracker::reach(std::int64_t next) {
  invariant(next >= position_.value_or(0), "a partition's records arrive in offset order");
  position_ = next;
  while (!inherited_.empty() && inherited_.front().end <= next) inherited_.pop_front();
}

void offset_tracker::finish(slot which) {
  finished_end_ = std::max(finished_end_, unfinished_[which].offset + 1);
  unfinished_.remove(which);
}

std::optional<std::int64_t> offset_tracker::next() const {
  const std::optional<std::int64_t> others = next_unparked();
  return others ? std::optional{parked_.oldest_or(*others)} : std::nullopt;
}

std::optional<std::int64_t> offset_tracker::next_unparked() const {
  if (unfinished_.oldest() != slot::none) return unfinished_[unfinished_.oldest()].offset;
  if (!inherited_.empty() && inherited_.front().begin <= position_) return inherited_.front().end;
  return position_;
}

std::optional<progress> offset_tracker::snapshot() const {
  const std::optional<std::int64_t> base = next_unparked();
  if (!base || !position_) return std::nullopt;

  progress state{.next = *base, .leader_epoch = leader_epoch_};
  const auto add_range = [&](std::int64_t begin, std::int64_t end) {
    end = std::min(end, finished_end_);
    if (begin >= end || end <= *base) return;
    if (!state.finished.empty() && state.finished.back().end >= begin) {
      state.finished.back().end = end;
    } else {
      state.finished.push_back({begin, end});
    }
  };
  for (slot each = unfinished_.oldest(); each != slot::none && unfinished_[each].offset < finished_end_;) {
    const offset_list::node& node = unfinished_[each];
    add_range(node.offset + 1, node.newer == slot::none ? *position_ : unfinished_[node.newer].offset);
    each = node.newer;
  }
  for (const offset_range& range : inherited_) add_range(range.begin, range.end);
  if (parked_.empty()) return state;
  state.parked = {
      parked_.source(), {parked_.all().begin(), parked_.all().end()}, *base, std::exchange(state.finished, {})};
  state.next = parked_.oldest_or(*base);
  return state;
}

}  // namespace troupe::core
