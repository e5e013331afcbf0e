#include "core/mailbox/record_store.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace troupe::core {

void record_store::begin_chunk(std::shared_ptr<const chunk> records) {
  pinned_ += records->cost;
  blocks_.push_back({std::move(records), {}});
}

slot record_store::hold(const record_data& record) {
  const slot which = free_slot();
  place(which, record);
  return which;
}

void record_store::end_chunk() { drop_if_unused(std::prev(blocks_.end())); }

void record_store::release(slot which) {
  displace(which);
  if (held_.records == 0) next_slot_ = 0;
}

// Slots are used in turn, so that records which follow each other lie side by side in every table. An eighth stay free,
// which keeps the search short.
slot record_store::free_slot() {
  if (held_.records >= slots_made_ - slots_made_ / 8) return slot{slots_made_++};
  while (true) {
    if (next_slot_ >= slots_made_) next_slot_ = 0;
    if (const slot next{next_slot_++}; entries_[next].record == nullptr) return next;
  }
}

void record_store::compact(const load& limit) {
  if (pinned_.bytes - held_.bytes <= std::max(limit.bytes, held_.bytes) / 2) return;

  std::vector<slot> survivors;
  for (std::uint32_t index = 0; index < slots_made_; ++index) {
    const entry& each = entries_[slot{index}];
    if (each.record != nullptr && each.home->held.bytes * 4 < each.home->records->cost.bytes * 3) {
      survivors.push_back(slot{index});
    }
  }
  // In offset order, each old chunk is freed as soon as its survivors have moved.
  std::ranges::sort(survivors, {}, [this](slot which) { return (*this)[which].offset; });

  chunk_builder builder;
  for (auto next = survivors.begin(); next != survivors.end();) {
    auto moving = next;
    while (next != survivors.end() && !builder.full()) builder.add_copy((*this)[*next++]);
    begin_chunk(builder.finish(owner(*moving)->source, nullptr));
    for (const record_data& copy : blocks_.back().records->records) {
      displace(*moving);
      place(*moving++, copy);
    }
  }
}

void record_store::place(slot which, const record_data& record) {
  entries_.set(which, {&record, std::prev(blocks_.end())});
  blocks_.back().held += cost_of(record);
  held_ += cost_of(record);
}

void record_store::displace(slot which) {
  entry& gone = entries_[which];
  const load cost = cost_of(*std::exchange(gone.record, nullptr));
  held_ -= cost;
  gone.home->held -= cost;
  drop_if_unused(std::exchange(gone.home, {}));
}

void record_store::drop_if_unused(std::list<block>::iterator unused) {
  if (unused->held.records > 0) return;
  pinned_ -= unused->records->cost;
  blocks_.erase(unused);
}

}  // namespace troupe::core
