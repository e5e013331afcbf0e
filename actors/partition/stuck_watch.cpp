#include "actors/partition/stuck_watch.hpp"

#include <algorithm>
#include <utility>

namespace troupe::core {

void stuck_watch::look(const mailbox& records, std::size_t running, time_point now) {
  using phase = mailbox::phase;
  const std::vector<entry> before = std::exchange(found_, {});
  const offset_list& unfinished = records.offsets().unfinished();
  const slot oldest = unfinished.oldest();
  if (oldest == slot::none) return;
  const bool stood_still = std::exchange(oldest_, unfinished[oldest].offset) == unfinished[oldest].offset;
  // One that was found is followed even while older records finish.
  const std::int64_t end = stood_still ? records.dispatch_position()
                                       : (before.empty() ? *oldest_ : std::max(*oldest_, before.back().offset)) + 1;

  std::size_t failed_left = most_of_a_kind;
  std::size_t running_left = std::min(running, most_of_a_kind);
  for (slot each = oldest; each != slot::none && unfinished[each].offset < end && failed_left + running_left > 0;
       each = unfinished[each].newer) {
    const phase at = records.phase_of(each);
    const mailbox::history& past = records.history_of(each);
    const bool has_failed = at == phase::handled || at == phase::barred ? each == oldest : past.has_failed();
    std::size_t& left = has_failed ? failed_left : running_left;
    if (left == 0 || !(has_failed || (at == phase::running && records.leads_its_lane(each)))) continue;
    --left;
    const auto known = std::ranges::find(before, unfinished[each].offset, &entry::offset);
    found_.push_back({each, unfinished[each].offset, known == before.end() ? now : known->since});
  }
}

}  // namespace troupe::core
