#include "actors/partition/saved_waits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/dispatcher/messages.hpp"

namespace troupe::core {
namespace {

// No more could fit the metadata.
constexpr std::size_t most_saved_waits = 1'000;

// Nothing if it has passed.
std::optional<time_point> steady_time_of(std::optional<due_time> due, const turn& t) {
  if (!due || *due <= t.wall) return std::nullopt;
  return later(t.now, std::chrono::ceil<std::chrono::milliseconds>(*due - t.wall));
}

}  // namespace

due_time due_time_of(time_point time, const turn& t) {
  return std::chrono::ceil<due_time::duration>(t.wall + (time - t.now));
}

saved_waits::saved_waits(partition_context& own, const std::optional<progress>& committed) : own_{own} {
  if (!committed) return;
  inherited_ = committed->waits;
  inherited_hold_ = committed->held_until;
}

// The route may have fewer attempts now. Each record gets one more call, whose error its dead letter can then name.
void saved_waits::start(turn& t) {
  const int last = own_.route.options().retry.attempts - 1;
  for (const record_wait& each : std::exchange(inherited_, {})) {
    own_.records.recall(
        each.offset,
        {.used = std::min(each.attempts, last), .due = steady_time_of(each.due, t), .reason = each.reason});
  }
  if (const parked_lanes& parked = own_.records.parked(); !parked.empty()) {
    const std::string text =
        fmt::format("{}: {} of its lanes are parked, the oldest from here on",
                    to_string(*own_.source, parked.oldest_or(all_offsets.end)), parked.all().size());
    t.send(ports::monitor, log_line{log_level::info, text, "inherited parked lanes", lines_of_one_kind});
  }
  held_until_ = steady_time_of(inherited_hold_, t);
  if (held_until_) t.send(own_.route.dispatcher, route_held{held_until_});
}

bool saved_waits::end_hold(turn& t) {
  const bool was_held = std::exchange(held_until_, std::nullopt) > t.now;
  if (was_held) t.send(own_.route.dispatcher, route_held{});
  return was_held;
}

void saved_waits::add_to(progress& state, const turn& t) {
  const auto saved = [&](std::optional<time_point> due) {
    return due > t.now ? std::optional{due_time_of(*due, t)} : std::nullopt;
  };
  state.held_until = saved(held_until_);
  state.waits.clear();
  const std::span<const parked_lanes::entry> parked = own_.records.parked().all();
  for (const auto& [offset, past] : own_.records.failed()) {
    const record_wait next{offset, past.used, past.reason, saved(past.due)};
    if (offset < state.next || (next.attempts == 0 && !next.due)) continue;
    if (state.waits.size() < most_saved_waits || std::ranges::count(parked, offset, &parked_lane::from) > 0) {
      state.waits.push_back(next);
    }
  }
}

}  // namespace troupe::core
