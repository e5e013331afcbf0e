#include "actors/partition/status_reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/partition/saved_waits.hpp"

namespace troupe::core {
namespace {

double fill_of(const load& held, const load& limit) {
  if (limit.records <= 0 || limit.bytes <= 0) return 0;
  return std::max(static_cast<double>(held.records) / static_cast<double>(limit.records),
                  static_cast<double>(held.bytes) / static_cast<double>(limit.bytes));
}

}  // namespace

void status_reporter::on(offset_was_reset reset) {
  ++offset_resets_;
  offsets_skipped_ += static_cast<std::uint64_t>(reset.skipped);
}

void status_reporter::publish(view now, overdue_timers overdue, turn& t) {
  const partition_context& own = with_.own;
  const mailbox& records = own.records;
  next_publication_ = t.now + std::min(own.plan.tuning.commit_interval, publication_interval);
  const auto stuck_at = effects_.pending() != nullptr ? effects_.pending()->stuck_at(t.now) : std::nullopt;
  const census population = effects_.pending() != nullptr ? effects_.pending()->population() : census{};
  consumed_ =
      std::max(consumed_, records.finished_count() + static_cast<std::uint64_t>(records.records().held().records));
  partition_snapshot shown{
      .source = *own.source,
      .next_offset = stuck_at ? stuck_at : records.offsets().next(),
      .held_records = static_cast<std::size_t>(now.held.records),
      .held_bytes = static_cast<std::size_t>(now.held.bytes),
      .finished = records.finished_count(),
      .retries = failures_.retries(),
      .dead_letters = with_.copies.dead_letters(),
      .waiting_for = problem(t),
      .offset_resets = offset_resets_,
      .offsets_skipped = offsets_skipped_,
      .quarantined = with_.quarantine.runs_in_windows(),
      .retry_copies = with_.copies.retry_copies(),
      .duplicates = effects_.duplicates(),
      .route = own.route.name,
      .consumed = consumed_,
      .in_flight = own.running,
      .mailbox_fill = fill_of(now.held, credit_.limit()),
      .waits_on = cause_of_wait(records.oldest(), now, t.now),
      .stuck = describe_stuck(now, t.now),
      .entities = population.entities,
      .timers = population.timers,
      .overdue = std::move(overdue),
      .next_unparked = stuck_at && records.parked().empty() ? stuck_at : records.offsets().next_unparked(),
      .parked = describe_parked(now, t),
      .unparkable_lanes = now.unparkable_lanes};
  if (const slot oldest = records.oldest(); oldest != slot::none) {
    const record_data& data = records.records()[oldest];
    shown.oldest = describe(oldest, now, t.now);
    const auto time = std::chrono::floor<std::chrono::milliseconds>(t.wall);
    if (data.timestamp_ms >= 0) shown.lag_time = time - std::min(time, record{data}.timestamp());
  }
  t.send(ports::monitor, partition_published{{t.self}, std::move(shown)});
}

slot status_reporter::shown_at(std::int64_t offset) const {
  const mailbox& records = with_.own.records;
  for (const parked_lane& each : records.parked().all()) {
    const slot head = records.head_of(each.id);
    if (head != slot::none && with_.own.offset_of(head) == offset) return head;
  }
  const auto stuck = std::ranges::find(stuck_.found(), offset, &stuck_watch::entry::offset);
  return stuck == stuck_.found().end() ? with_.own.records.oldest() : stuck->which;
}

std::string status_reporter::problem(turn& t) {
  if (effects_.pending() != nullptr && effects_.pending()->write_hangs(t.now)) {
    std::string text = fmt::format("{}: its state store has not finished a write in {}; check its disk or its server",
                                   to_string(*with_.own.source), readable(pending_effects::slow_step));
    t.send(ports::monitor, log_line{log_level::error, text, "hung state writes"});
    return text;
  }
  for (const std::string& each :
       {catch_up_.problem(), failures_.problem(), with_.quarantine.problem(), with_.errors.oldest()}) {
    if (!each.empty()) return each;
  }
  return with_.rewind.problem();
}

// `handler` means that the record is on offer. Only its dispatcher knows why it does not start.
wait_cause status_reporter::cause_of_wait(slot which, view seen, time_point now) const {
  const pending_effects* pending = effects_.pending();
  if (with_.drain.has_begun()) return wait_cause::draining;
  if (pending != nullptr && (pending->write_hangs(now) || pending->stuck_at(now))) return wait_cause::outputs;
  if (which == slot::none && with_.rewind.is_behind()) return wait_cause::outputs;
  if (catch_up_.has_changed()) return wait_cause::lanes_changed;
  if (which == slot::none && !with_.own.records.parked().empty()) return wait_cause::parked;
  if (which == slot::none) return seen.held.records > 0 ? wait_cause::not_due : wait_cause::none;
  const mailbox::history& past = with_.own.records.history_of(which);
  const mailbox::phase phase = with_.own.records.phase_of(which);
  if (phase == mailbox::phase::handled) return wait_cause::outputs;
  if (past.held) return wait_cause::held;
  if (phase == mailbox::phase::running) return wait_cause::running;
  if (phase == mailbox::phase::waiting && with_.own.records.is_limited(which)) return wait_cause::lane_limit;
  if (phase == mailbox::phase::waiting && past.is_suspect) return wait_cause::unproven;
  if (phase == mailbox::phase::waiting) return past.is_waiting ? wait_cause::unavailable : wait_cause::retry;
  if (with_.rewind.backs_off(now) || credit_.is_overdrawn(effects_.bytes())) return wait_cause::outputs;
  if (with_.quarantine.is_opening()) return wait_cause::group;
  if (!catch_up_.lets_calls_start()) return wait_cause::catch_up;
  if (!with_.own.records.parked().empty() && !with_.own.records.is_next_in_lane(which)) return wait_cause::parked;
  return phase == mailbox::phase::barred || !with_.quarantine.has_work() ? wait_cause::quarantine : seen.cause_if_ready;
}

unfinished_record status_reporter::describe(slot which, view seen, time_point now) const {
  const mailbox& records = with_.own.records;
  const record_data& data = records.records()[which];
  const mailbox::history& past = records.history_of(which);
  return {.offset = data.offset,
          .key = key_to_show(data),
          .failures = past.failures,
          .can_dead_letter = failures_.can_discard(which, data.offset),
          .key_is_cut = data.key().size() > longest_key_shown,
          .waits_on = cause_of_wait(which, seen, now),
          .has_failed = past.has_failed() || records.phase_of(which) == mailbox::phase::barred};
}

std::vector<parked_lane_snapshot> status_reporter::describe_parked(view seen, turn& t) {
  mailbox& records = with_.own.records;
  std::vector<parked_lane_snapshot> all;
  if (records.parked().empty()) return all;
  const timestamp now = std::chrono::floor<std::chrono::milliseconds>(t.wall);
  const std::map<std::int64_t, mailbox::remembered>& failed = records.failed();
  for (const parked_lanes::entry& lane : records.parked().all()) {
    parked_lane_snapshot& shown = all.emplace_back();
    const slot head = records.head_of(lane.id);
    const wait_cause otherwise = catch_up_.doubts(lane.id) ? wait_cause::lanes_changed : wait_cause::catch_up;
    shown.head = head != slot::none ? describe(head, seen, t.now)
                                    : unfinished_record{.offset = lane.from, .waits_on = otherwise};
    shown.head.problem = with_.errors.of(shown.head.offset);
    if (shown.head.problem.empty() && shown.head.has_failed) {
      shown.head.problem = "it failed under an earlier owner, whose log has the error; wake it to see that again";
    }
    shown.records = std::max<std::int64_t>(lane.records.count, 1);
    const auto past = failed.find(shown.head.offset);
    if (past != failed.end() && past->second.due > t.now) shown.due = due_time_of(*past->second.due, t);
    if (lane.timestamp_ms >= 0)
      shown.age = now - std::min(now, timestamp{std::chrono::milliseconds{lane.timestamp_ms}});
  }
  std::ranges::sort(all, {}, [](const parked_lane_snapshot& each) { return each.head.offset; });
  retention_.judge(all, t);
  return all;
}

// The status store leaves out those that have not been stuck for long.
std::vector<unfinished_record> status_reporter::describe_stuck(view seen, time_point now) {
  const partition_context& own = with_.own;
  stuck_.look(own.records, own.running, now);
  std::vector<unfinished_record> all;
  bool has_hung_batch = false;
  for (const auto [which, offset, since] : stuck_.found()) {
    unfinished_record next = describe(which, seen, now);
    next.stuck_for = std::chrono::floor<std::chrono::milliseconds>(now - since);
    next.problem = with_.errors.of(offset);
    // Any record of a batch may be the one that it hangs on. Its deadline will tell.
    if (own.route.runs_in_batches() && own.running > 1 && next.waits_on == wait_cause::running && !next.has_failed) {
      if (std::exchange(has_hung_batch, true)) continue;
      next.can_dead_letter = false;
      next.problem = "it is the first of a batch whose call has not ended";
    }
    all.push_back(std::move(next));
  }
  return all;
}

}  // namespace troupe::core
