#include "actors/partition/batcher.hpp"

#include <algorithm>
#include <utility>

#include "core/handoff/blocked_lanes.hpp"

namespace troupe::core {

void batcher::observe(const mailbox& records, bool no_more, time_point now) {
  linger_ends_ = records.may_have_work() ? std::min(linger_ends_, later(now, policy_.linger)) : never;
  const load fresh = records.backlog();
  const bool full = fresh.records >= policy_.records || std::cmp_greater_equal(fresh.bytes, policy_.bytes);
  // A record that waited for a retry, or for its lane, has lingered enough.
  due_ = full || no_more || records.has_ready_lane() || now >= linger_ends_;
}

void batcher::trim(std::vector<slot>& taken, mailbox& records) const {
  std::size_t count = 0;
  std::size_t bytes = 0;
  std::size_t most = taken.size();
  for (const slot each : taken) {
    bytes += records.records()[each].size();
    if (const std::size_t own = records.history_of(each).largest_batch; own > 0) most = std::min(most, own);
    if (count > 0 && (count >= most || bytes > policy_.bytes)) break;
    ++count;
  }
  for (std::size_t index = count; index < taken.size(); ++index) records.put_back(taken[index]);
  taken.resize(count);
}

void batcher::review(std::vector<record_result>& ended, mailbox& records) {
  const auto is_split = [](const record_result& each) { return each.result && each.result->what == verdict::split; };
  const auto half = static_cast<std::uint32_t>((std::ranges::count_if(ended, is_split) + 1) / 2);
  blocked_lanes blocked;
  for (record_result& each : ended) {
    if (is_split(each)) records.history_of(each.which).largest_batch = half;
    const record_data& record = records.records()[each.which];
    if (blocked.blocks(record)) each = each.with({verdict::not_run});
    blocked.note(record, each.result.get());
  }
}

}  // namespace troupe::core
