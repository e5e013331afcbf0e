#include "actors/partition/timer_poster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/timer_keeper/messages.hpp"
#include "core/attempt/outputs.hpp"
#include "core/state/open_states.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

// About what the budget charges for a tick and its write.
constexpr std::int64_t cost_of_a_timer = 1'600;
constexpr std::chrono::milliseconds time_until_logged = 10s;

timestamp time_of(const turn& t) { return std::chrono::floor<std::chrono::milliseconds>(t.wall); }

}  // namespace

timer_poster::timer_poster(const partition_context& own, pending_effects& pending)
    : own_{own}, state_{*own.environment->state}, pending_{pending} {
  own_.plan.states->add(*own_.source, own_.environment->state);
}

void timer_poster::on(sources_passed news) {
  has_asked_ = false;
  news.until = std::max(news.until, passed_.until);
  passed_ = std::move(news);
}

// A time stands for its whole millisecond, so a timer waits for the next.
void timer_poster::advance(std::optional<std::int64_t> room, turn& t) {
  const timestamp now = time_of(t);
  const auto [first, needs_reading, taken] = state_.timers();
  next_due_ =
      first && *first >= now ? later(t.now, std::min<std::chrono::milliseconds>(*first - now, 1h) + 1ms) : never;
  if (!first || *first >= now || !room) return;
  if (needs_reading) return read_more(t);
  if (*first >= passed_.until) {
    if (!std::exchange(has_asked_, true)) t.send(own_.route.timer_keeper, sources_awaited{{t.self}, *own_.source});
    return;
  }
  const auto most = static_cast<std::size_t>(std::max<std::int64_t>(*room / cost_of_a_timer, 1));
  const std::vector<std::string> due =
      state_.take_timers_before(std::min(now, passed_.until), most - std::min(most, taken));
  for (const std::string& each : due) post(each);
  if (!due.empty()) next_due_ = t.now;  // For those that follow.
}

void timer_poster::read_more(turn& t) {
  if (std::exchange(is_reading_, true)) return;
  t.send(ports::threads, job{[environment = own_.environment, self = partition_address{t.self}] {
           try {
             environment->state->read_timers();
           } catch (...) {  // NOLINT(bugprone-empty-catch): the state's fault makes the partition rewind.
           }
           environment->plan->actors.send(self, timers_read{});
           return attempt{};
         }});
}

void timer_poster::post(const std::string& key) {
  const index_entry due = unpack_index_key(key);
  if (!own_.route.entity) {
    return pending_.add_own({{key, std::nullopt}, {due.owner, std::nullopt}, {expiry_key(due.owner), std::nullopt}});
  }
  const packed_output tick{make_tick(own_.route.entity->mailbox, due)};
  pending_.add_own({{key, std::nullopt}},
                   pending_output{{.offset = -1, .cost = cost_of(tick)}, tick, output_kind::emitted});
}

overdue_timers timer_poster::report(turn& t) const {
  const timestamp now = time_of(t);
  const std::optional<timestamp> first = state_.timers().first;
  if (!first || *first >= now) return {};
  overdue_timers shown{std::max<std::size_t>(state_.count_timers_before(now), 1), now - *first,
                       *first >= passed_.until ? passed_.obstacle : ""};
  if (shown.late_by >= time_until_logged && !shown.held_by.empty()) {
    const std::string text =
        fmt::format("{}: {} been due for {}, and must not overtake a source: {}", to_string(*own_.source),
                    own_.route.entity ? "timers have" : "expiry has",
                    readable(std::chrono::floor<std::chrono::seconds>(shown.late_by)), shown.held_by);
    t.send(ports::monitor, log_line{log_level::warning, text, "late timers of " + own_.route.name});
  }
  return shown;
}

}  // namespace troupe::core
