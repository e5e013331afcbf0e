#include "actors/partition/quarantine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/quarantine/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t widest_window = 16'384;
// A window that takes about this long dwarfs its commit, and still holds few records of a slow handler.
constexpr duration window_time = 100ms;
// How long a partition keeps the whole consumer waiting while its route has no handler for it.
constexpr duration wait_for_handler = 1s;

// An owner that died got about one commit interval beyond its last commit. This is ample time to get as far.
duration watch_time(suspicion level, const tuning& limits) {
  const duration at_full_speed = 5 * std::max<duration>(limits.commit_interval, 1s);
  return level == suspicion::noted ? at_full_speed : 6 * at_full_speed;
}

}  // namespace

quarantine::quarantine(const evidence& found, const tuning& limits, int concurrency, mailbox& records)
    : records_{records},
      evidence_{take_over(found, kills_for_verdict(limits.quarantine_kills))},
      accused_{evidence_, limits, records},
      watch_time_{watch_time(evidence_.level, limits)},
      least_width_{std::max(concurrency, 4)},
      horizon_{isolated() ? evidence_.horizon : all_offsets.end},
      width_{isolated() ? evidence_.step : least_width_} {}

void quarantine::start(const topic_partition& source, std::size_t route, turn& t) {
  name_ = to_string(source);
  t.send(registered::isolation_arbiter, partition_arrived{{t.self}, route, accused_.start(source, t.now)});
  if (evidence_.level == suspicion::noted) {
    const std::string text =
        fmt::format("{}: its last owner did not end cleanly, so some records may run again", name_);
    t.send(ports::monitor, log_line{log_level::info, text, "unclean ends", lines_of_one_kind});
  }
  if (evidence_.level < suspicion::windowed) return;
  const std::string how =
      !isolated()   ? "its records run in windows that are committed first"
      : width_ == 1 ? fmt::format("its unfinished records before offset {} run alone", horizon_)
                    : fmt::format("its unfinished records before offset {} run {} at a time", horizon_, width_);
  const std::string text =
      fmt::format("{}: its owners keep ending uncleanly; to see whether a record kills them, {}", name_, how);
  t.send(ports::monitor, log_line{log_level::warning, text, "quarantine", lines_of_one_kind});
}

bool quarantine::has_work() const {
  switch (phase_) {
    case phase::free:
      return !held_ && records_.may_have_work();
    case phase::idle:
      return (isolated() || !held_) && next_window();
    case phase::running:
      return (is_alone_ || !held_) && records_.first_to_try(*evidence_.window, window_began_ == never);
    default:
      return false;
  }
}

std::vector<slot> quarantine::take(work_wanted request, turn& t) {
  gives_way_at_ = never;
  first_call_ = std::min(first_call_, t.now);
  if (phase_ == phase::free) return request.probe ? records_.take_probe() : records_.take(request.most);
  if (phase_ == phase::running) {
    window_began_ = std::min(window_began_, t.now);
    return request.probe ? records_.take_probe(*evidence_.window) : records_.take(request.most, *evidence_.window);
  }
  records_.reach_barred();  // They do not run, so they get no mark.
  const std::optional<offset_range> window = next_window();
  if (!window) return {};
  if (isolated() && !is_alone_) {
    phase_ = phase::queueing;
    t.send(registered::isolation_arbiter, isolation_wanted{{t.self}});
  } else {
    phase_ = phase::marking;
    evidence_.window = window;
    evidence_.rerun_counts = isolated() && width_ == 1 && accused_.death_counts(window->begin);
    ++revision_;
  }
  return {};
}

void quarantine::caught_up() {
  log_end_ = std::min(log_end_, records_.offsets().position().value_or(log_end_));
  horizon_ = std::min(horizon_, log_end_);
}

void quarantine::obey(isolation_order order) {
  if (order != isolation_order::run_alone) {
    owes_quiet_ = held_ = order == isolation_order::hold_calls;
    return;
  }
  is_alone_ = true;
  gives_way_at_ = never;
  phase_ = phase::idle;
}

void quarantine::committed(std::uint64_t revision) {
  committed_ = std::max(committed_, revision);
  if (committed_ != revision_) return;
  if (phase_ == phase::opening) phase_ = evidence_.level < suspicion::windowed ? phase::free : phase::idle;
  if (phase_ == phase::marking) phase_ = phase::running;
}

// Those items could kill the process under any later window's mark.
void quarantine::items_are_overdue() {
  if (isolated()) end_isolation();
}

void quarantine::advance(bool quiet, bool leaving, std::int64_t successes, turn& t) {
  accused_.advance(successes, t);
  if (quiet && std::exchange(owes_quiet_, false)) t.send(registered::isolation_arbiter, calls_ended{{t.self}});
  const bool given_up = leaving || (is_alone_ && t.now >= gives_way_at_);
  if (phase_ == phase::running && quiet &&
      (given_up || !records_.first_to_try(*evidence_.window, window_began_ == never))) {
    close_window(t.now);
  }
  if (phase_ == phase::idle) review(t);
  if (!is_alone_) return;

  // Others may run only once the mark is gone from the brokers, or their killer would be taken for this one.
  if (!quiet || committed_ != revision_) {
    gives_way_at_ = never;
  } else if (!isolated() || (phase_ == phase::idle && (given_up || !next_window()))) {
    is_alone_ = false;
    t.send(registered::isolation_arbiter, isolation_ended{});
  } else if (gives_way_at_ == never) {
    gives_way_at_ = t.now + wait_for_handler;
  }
}

bool quarantine::asks_for_commit() {
  return records_.offsets().position() && std::exchange(asked_, revision_) != revision_;
}

std::optional<std::uint64_t> quarantine::add_evidence(progress& state, bool closing, turn& t) {
  if (phase_ == phase::free) review(t);
  accused_.forget_finished(state);
  state.marks = evidence_;
  if (closing) {
    state.marks.open = false;
    state.marks.window.reset();
    state.marks.rerun_counts = false;
  } else if (runs_in_windows()) {
    // A life that ends in a rerun, here or in another partition, is as long as the wait, and must not lengthen that.
    const bool in_rerun = evidence_.window && accused_.runs_again(evidence_.window->begin);
    if (!in_rerun && (is_alone_ || !held_)) state.marks.lived = accused_.lived(t.now);
  }
  return committed_ == revision_ ? std::nullopt : std::optional{revision_};
}

std::optional<offset_range> quarantine::next_window() const {
  const offset_range wanted{0, isolated() ? horizon_ : accused_.end_of_room()};
  // Parked records are the oldest, so the others need turns of their own.
  std::optional<std::int64_t> first;
  if (others_go_first_ && !records_.parked().empty()) {
    first = records_.first_to_try({records_.offsets().next_unparked().value_or(0), wanted.end}, false);
  }
  if (!first) first = records_.first_to_try(wanted, true);
  if (!first) return std::nullopt;
  // A parked record may be back before the fetch has come as far.
  const std::int64_t end = std::min(wanted.end, std::max(*records_.offsets().position(), *first + 1));
  return offset_range{*first, *first + std::min(width_, end - *first)};
}

void quarantine::close_window(time_point now) {
  const time_point began = std::exchange(window_began_, never);
  if (!isolated() && began != never) {
    width_ = std::max(std::min(now - began < window_time ? width_ * 2 : width_ / 2, widest_window), least_width_);
  }
  others_go_first_ = !others_go_first_;
  phase_ = phase::idle;
  evidence_.window.reset();
  evidence_.rerun_counts = false;
  ++revision_;
}

void quarantine::isolate(std::int64_t offset) {
  evidence_.horizon = horizon_ = std::max(offset + 1, isolated() ? horizon_ : 0);
  evidence_.level = suspicion::isolated;
  evidence_.step = width_ = 1;
  all_tried_at_ = never;
}

// Another partition's killer may have left the window's mark. That says nothing about the deaths before it.
void quarantine::end_isolation() {
  evidence_.level = suspicion::windowed;
  evidence_.horizon = evidence_.step = 0;
  evidence_.rerun_counts = false;
  horizon_ = log_end_;
  first_call_ = never;
  width_ = least_width_;
  ++revision_;
}

// Ends the suspicion once every record that the last owner can have run has been tried.
void quarantine::review(turn& t) {
  if (evidence_.level == suspicion::none) return;
  if (!isolated() && first_call_ != never && t.now - first_call_ >= watch_time_) {
    horizon_ = std::min(horizon_, records_.dispatch_position() + least_width_);
  }
  if (isolated() && suspects_are_cleared(t.now)) end_isolation();
  // Other suspects go first, but only those that can run: an accused record's lane may have used up the credit.
  if (accused_.any_waits() && !(isolated() && next_window())) {
    if (const std::optional<std::int64_t> offset = accused_.release(t.now)) isolate(*offset);
  }
  if (isolated() || accused_.any_waits() || !suspects_are_cleared(t.now)) return;
  if (phase_ == phase::idle) {
    const std::string text = fmt::format("{}: its suspects have all run, so it goes on at full speed", name_);
    t.send(ports::monitor, log_line{log_level::info, text, "end of quarantine", lines_of_one_kind});
    ++revision_;
    phase_ = phase::opening;  // Until that is committed, a death would be charged to the last window.
  }
  evidence_.level = suspicion::none;
  evidence_.lived = {};
  evidence_.broken_waits = 0;
}

// An unfinished suspect may yet kill in a retry or in a sink. But one that never finishes must not hold the partition.
bool quarantine::suspects_are_cleared(time_point now) {
  // A lane may catch up for hours, and its last owner can have got no further than this one has in the watch time.
  const bool with_parked = first_call_ == never || now - first_call_ < watch_time_;
  all_tried_at_ = records_.tried_before(horizon_, with_parked) ? std::min(all_tried_at_, now) : never;
  return all_tried_at_ != never && (records_.settled_before(horizon_) || now - all_tried_at_ >= time_for_stragglers);
}

}  // namespace troupe::core
