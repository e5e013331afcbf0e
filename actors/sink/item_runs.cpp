#include "actors/sink/item_runs.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace troupe::core {

void item_runs::add(partition_address source, item_run items, time_point now) {
  size_ += items.values.size();
  runs_.push_back({source, now, std::move(items)});
}

item_runs::batch item_runs::take(std::size_t most) {
  most = std::min(most, size_);
  size_ -= most;
  std::vector<batch::part> parts;
  item_values values;
  values.reserve(most);
  while (values.size() < most) {
    run& next = runs_.front();
    const std::size_t count = std::min(most - values.size(), next.left());
    std::ranges::move(std::span{next.items.values}.subspan(next.taken, count), std::back_inserter(values));
    const auto receipts = std::span{next.items.receipts}.subspan(next.taken, count);
    parts.push_back({next.source, next.queued_at,
                     count == next.items.receipts.size() ? std::move(next.items.receipts)
                                                         : std::vector<receipt>{receipts.begin(), receipts.end()}});
    next.taken += count;
    if (next.left() == 0) runs_.pop_front();
  }
  return {std::move(parts), std::make_shared<const item_values>(std::move(values))};
}

void item_runs::forget(partition_address source) {
  for (const run& each : runs_) size_ -= each.source == source ? each.left() : 0;
  std::erase_if(runs_, [&](const run& each) { return each.source == source; });
}

}  // namespace troupe::core
