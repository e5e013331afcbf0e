#include "observe/status/partition_statuses.hpp"

#include <algorithm>
#include <utility>

#include "core/base/histogram.hpp"

namespace troupe::observe {
namespace {

using std::chrono::milliseconds;

// A lag that is reckoned from an older end would reassure falsely.
constexpr auto oldest_usable_end = std::chrono::seconds{30};
// What has stood still for less may only be slow.
constexpr milliseconds time_until_blocked = std::chrono::seconds{10};
constexpr std::uint64_t recent_records = 100;
constexpr auto oldest_recent = std::chrono::minutes{10};

// A call that has lasted so long hangs, by the measure of its route.
milliseconds time_until_hung(const duration_histogram& calls) {
  if (calls.count == 0) return time_until_blocked;
  return std::max(time_until_blocked,
                  std::chrono::ceil<milliseconds>(4 * calls.sum / static_cast<double>(calls.count)));
}

void add_progress(route_snapshot& sum, const partition_snapshot& before, const partition_snapshot& after) {
  sum.consumed += after.consumed - before.consumed;
  sum.finished += after.finished - before.finished;
  sum.retries += after.retries - before.retries;
  sum.retry_copies += after.retry_copies - before.retry_copies;
  sum.dead_letters += after.dead_letters - before.dead_letters;
  sum.duplicates += after.duplicates - before.duplicates;
  sum.offsets_skipped += after.offsets_skipped - before.offsets_skipped;
  sum.in_flight += after.in_flight - before.in_flight;
}

bool has_work(wait_cause cause) {
  return cause != wait_cause::none && cause != wait_cause::not_due && cause != wait_cause::parked;
}

// The oldest parked record that only an operator can get past.
std::optional<std::int64_t> first_held(const partition_snapshot& own) {
  const auto found = std::ranges::find_if(own.parked, [](const parked_lane_snapshot& each) {
    return each.head.waits_on == wait_cause::held || each.head.waits_on == wait_cause::lanes_changed;
  });
  return found == own.parked.end() ? std::nullopt : std::optional{found->head.offset};
}

}  // namespace

partition_statuses::route& partition_statuses::route_named(const std::string& name) {
  const auto [found, is_new] = routes_.try_emplace(name);
  if (is_new) found->second.state = {.name = name, .handler_time = core::empty_histogram()};
  return found->second;
}

void partition_statuses::note(core::partition_published item, core::time_point now) {
  if (!item.state) return retire(item.partition);
  view& known = actors_[item.partition];
  add_progress(route_named(item.state->route).state, known.state, *item.state);
  const bool moved = known.state.finished != item.state->finished || known.state.retries != item.state->retries;
  known.state = std::move(*item.state);

  core::partition_address& owner = owners_[known.state.source];
  owner = std::max(owner, item.partition);
  if (owner != item.partition) return;
  const wait_cause cause = cause_of(known.state, now);
  known.stalled_since = cause == wait_cause::unknown && !moved ? std::min(known.stalled_since, now) : core::never;
  if (!known.state.next_offset && !known.state.loading) return;
  log& own = logs_[known.state.source];
  // With nothing held and outputs unwritten, it is ahead of what it will go back to if they are refused again.
  const bool is_tentative = cause == wait_cause::draining || (cause == wait_cause::outputs && !known.state.oldest);
  const std::optional<std::int64_t> held = first_held(known.state);
  const std::optional<std::int64_t> stands_at = held ? held : known.state.next_unparked;
  if (!is_tentative && std::exchange(own.stands_at, stands_at) != stands_at) own.blocked_since = core::never;
  if (cause != wait_cause::draining)
    own.blocked_since = has_work(cause) || held ? std::min(own.blocked_since, now) : core::never;
}

void partition_statuses::retire(core::partition_address actor) {
  const auto gone = actors_.extract(actor);
  if (!gone) return;
  const partition_snapshot& last = gone.mapped().state;
  route_named(last.route).state.in_flight -= last.in_flight;
  if (const auto owner = owners_.find(last.source); owner != owners_.end() && owner->second == actor) {
    owners_.erase(owner);
  }
  if (owners_.empty()) brokers_silent_ = false;  // Nobody asks them now.
}

void partition_statuses::note(core::route_published item, core::time_point now) {
  route& known = route_named(item.state.name);
  known.obstacle = item.obstacle;
  known.state.breaker = item.state.breaker;
  known.state.paused = item.state.paused;
  known.state.halted = item.state.halted;
  known.state.paused_partitions = std::move(item.state.paused_partitions);
  known.state.rate_limit = item.state.rate_limit;
  known.state.topics = std::move(item.state.topics);
  core::merge_into(known.state.handler_time, item.state.handler_time);
  known.state.suspects = item.state.suspects;
  known.state.out_of_patience = item.state.out_of_patience;
  if (item.state.handler_time.count > 0) known.last_call_ended = now;

  std::deque<counts>& recent = known.recent;
  if (recent.empty()) recent.push_back({now, 0, 0});
  recent.push_back({now, known.state.finished, known.state.dead_letters});
  while (recent[1].finished + recent_records <= known.state.finished || recent[1].at + oldest_recent < now) {
    recent.pop_front();
  }
}

void partition_statuses::note(core::sink_published item) {
  const std::string name = item.name;
  sinks_.insert_or_assign(name, std::move(item));
}

void partition_statuses::note_ends(const core::ends_read& item, core::time_point now) {
  brokers_silent_ = item.ends.empty() && !owners_.empty();
  for (const auto& [source, end] : item.ends) {
    log& own = logs_[source];
    own.end = end;
    own.end_read_at = now;
  }
}

std::optional<std::int64_t> partition_statuses::end_of(const topic_partition& source, core::time_point now) const {
  const auto found = logs_.find(source);
  if (brokers_silent_ || found == logs_.end() || !found->second.end_read_at) return std::nullopt;
  return now - *found->second.end_read_at <= oldest_usable_end ? std::optional{found->second.end} : std::nullopt;
}

// The fetch may have passed the end since that was read.
std::optional<std::int64_t> partition_statuses::lag_of(const partition_snapshot& own, core::time_point now) const {
  const std::optional<std::int64_t> end = end_of(own.source, now);
  if (!end || !own.next_unparked) return std::nullopt;
  return std::max<std::int64_t>(*end - *own.next_unparked, 0);
}

bool partition_statuses::is_paused(const partition_snapshot& own) const {
  const route_snapshot& its = routes_.at(own.route).state;
  return its.paused || std::ranges::binary_search(its.paused_partitions, own.source);
}

wait_cause partition_statuses::cause_of(const partition_snapshot& own, core::time_point now) const {
  const bool holds_nothing = own.waits_on == wait_cause::none || (own.waits_on == wait_cause::parked && !own.oldest);
  if (holds_nothing && !until_end_ && lag_of(own, now) > 0) return wait_cause::fetch;
  if (own.waits_on != wait_cause::handler) return own.waits_on;
  return is_paused(own) ? wait_cause::paused : routes_.at(own.route).obstacle;
}

route_snapshot partition_statuses::describe(const route& known) const {
  route_snapshot shown = known.state;
  for (const auto& [name, sink] : sinks_) {
    if (!sink.routes.contains(shown.name)) continue;
    shown.suspects += sink.suspects;
    shown.out_of_patience |= sink.out_of_patience;
  }
  if (known.recent.empty()) return shown;
  shown.recent_dead_letters = shown.dead_letters - known.recent.front().dead_letters;
  shown.recently_finished = std::max(shown.finished - known.recent.front().finished, shown.recent_dead_letters);
  return shown;
}

// Tells what is stuck from what is slow.
void partition_statuses::judge(partition_snapshot& shown, core::time_point now) const {
  const route& its = routes_.at(shown.route);
  const milliseconds until_hung = time_until_hung(its.state.handler_time);
  std::erase_if(shown.stuck, [&](const unfinished_record& each) {
    const bool may_hang = each.waits_on == wait_cause::running && !each.has_failed;
    return each.waits_on != wait_cause::held && each.stuck_for < (may_hang ? until_hung : time_until_blocked);
  });
  const auto name_obstacle = [&](unfinished_record& each) {
    if (each.waits_on != wait_cause::handler) return;
    each.waits_on = shown.paused                          ? wait_cause::paused
                    : its.obstacle == wait_cause::unknown ? wait_cause::handler
                                                          : its.obstacle;
  };
  std::ranges::for_each(shown.stuck, name_obstacle);
  std::ranges::for_each(shown.parked, name_obstacle, &parked_lane_snapshot::head);
  if (shown.oldest) shown.oldest->waits_on = shown.waits_on;

  const wait_cause cause = shown.waits_on;
  const bool is_paced = cause == wait_cause::running || cause == wait_cause::rate_limit || cause == wait_cause::batch ||
                        cause == wait_cause::paused || cause == wait_cause::draining || cause == wait_cause::lane_limit;
  const bool calls_go_on = now - its.last_call_ended < until_hung;
  const bool takes_turns = cause == wait_cause::handler || cause == wait_cause::replay;
  const bool stands_still = takes_turns ? shown.blocked_for >= until_hung && !calls_go_on
                                        : shown.blocked_for >= time_until_blocked && !is_paced;
  shown.blocked = !shown.stuck.empty() || stands_still || cause == wait_cause::halted || first_held(shown);
}

void partition_statuses::fill_in(snapshot& all, core::time_point now) const {
  all.brokers_silent = brokers_silent_;
  for (const auto& [name, known] : routes_) all.routes.push_back(describe(known));
  for (const auto& [source, actor] : owners_) {
    const view& known = actors_.at(actor);
    partition_snapshot& shown = all.partitions.emplace_back(known.state);
    shown.paused = is_paused(shown);
    shown.lag = lag_of(shown, now);
    shown.end_offset = shown.lag ? *shown.next_unparked + *shown.lag : end_of(source, now);
    shown.waits_on = cause_of(shown, now);
    // The route and the partition publish apart, so each may be a moment ahead of the other.
    if (shown.waits_on == wait_cause::unknown && known.stalled_since > now - core::publication_interval) {
      shown.waits_on = wait_cause::handler;
    }
    const auto own = logs_.find(source);
    if (own != logs_.end() && own->second.blocked_since < now && (has_work(shown.waits_on) || first_held(shown))) {
      shown.blocked_for = std::chrono::floor<milliseconds>(now - own->second.blocked_since);
    }
    judge(shown, now);
  }
}

std::vector<topic_partition> partition_statuses::names() const {
  std::vector<topic_partition> all;
  for (const auto& [source, actor] : owners_) all.push_back(source);
  return all;
}

std::optional<stall> partition_statuses::longest_stall() const {
  std::optional<stall> longest;
  for (const auto& [actor, known] : actors_) {
    if (known.stalled_since >= (longest ? longest->since : core::never)) continue;
    longest = {known.state.source, known.state.next_offset.value_or(0), known.stalled_since};
  }
  return longest;
}

std::uint64_t partition_statuses::total_finished() const {
  std::uint64_t sum = 0;
  for (const auto& [name, known] : routes_) sum += known.state.finished;
  return sum;
}

std::optional<std::int64_t> partition_statuses::total_lag(core::time_point now) const {
  std::int64_t sum = 0;
  for (const auto& [source, actor] : owners_) {
    const std::optional<std::int64_t> lag = lag_of(actors_.at(actor).state, now);
    if (!lag) return std::nullopt;
    sum += *lag;
  }
  return sum;
}

}  // namespace troupe::observe
