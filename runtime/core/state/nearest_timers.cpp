#include "core/state/nearest_timers.hpp"

#include <algorithm>
#include <iterator>

namespace troupe::core {

void nearest_timers::note(const state_change& stored) {
  if (!stored.key.starts_with(index_begin)) return;
  taken_.erase(stored.key);
  if (!stored.value) {
    keys_.erase(stored.key);
  } else if (!unread_from_ || stored.key < *unread_from_) {
    keys_.insert(stored.key);
    trim();
  }
}

void nearest_timers::add_read(std::vector<std::string> keys) {
  unread_from_ = keys.size() < capacity ? std::nullopt : std::optional{keys.back() + '\0'};
  for (std::string& each : keys) {
    if (!taken_.contains(each)) keys_.insert(std::move(each));
  }
  trim();
}

void nearest_timers::trim() {
  while (keys_.size() > capacity) unread_from_ = std::move(keys_.extract(std::prev(keys_.end())).value());
}

std::optional<timestamp> nearest_timers::first_time() const {
  if (!keys_.empty()) return time_in(*keys_.begin());
  return unread_from_ ? std::optional{time_in(*unread_from_)} : std::nullopt;
}

std::size_t nearest_timers::count_before(timestamp end) const {
  return static_cast<std::size_t>(std::distance(keys_.begin(), keys_.lower_bound(index_key({{end}, ""}))));
}

std::vector<std::string> nearest_timers::take_before(timestamp end, std::size_t most,
                                                     const std::function<bool(const std::string&)>& must_leave) {
  std::vector<std::string> found;
  for (auto each = keys_.begin(); each != keys_.end() && found.size() < most && time_in(*each) < end;) {
    if (must_leave(*each)) {
      ++each;
      continue;
    }
    taken_.insert(found.emplace_back(*each));
    each = keys_.erase(each);
  }
  return found;
}

}  // namespace troupe::core
