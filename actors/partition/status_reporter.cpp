#include "actors/partition/status_reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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
      .consumed = records.finished_count() + static_cast<std::uint64_t>(records.records().held().records),
      .in_flight = own.running,
      .mailbox_fill = fill_of(now.held, credit_.limit()),
      .waits_on = cause_of_wait(records.oldest(), now, t.now),
      .stuck = describe_stuck(now, t.now),
      .entities = population.entities,
      .timers = population.timers,
      .overdue = std::move(overdue)};
  if (const slot oldest = records.oldest(); oldest != slot::none) {
    const record_data& data = records.records()[oldest];
    shown.oldest = describe(oldest, now, t.now);
    const auto time = std::chrono::floor<std::chrono::milliseconds>(t.wall);
    if (data.timestamp_ms >= 0) shown.lag_time = time - std::min(time, record{data}.timestamp());
  }
  t.send(ports::monitor, partition_published{{t.self}, std::move(shown)});
}

slot status_reporter::shown_at(std::int64_t offset) const {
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
  for (const std::string& each : {failures_.problem(), with_.quarantine.problem(), with_.errors.oldest()}) {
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
  if (which == slot::none) return seen.held.records > 0 ? wait_cause::not_due : wait_cause::none;
  const mailbox::history& past = with_.own.records.history_of(which);
  const mailbox::phase phase = with_.own.records.phase_of(which);
  if (phase == mailbox::phase::handled) return wait_cause::outputs;
  if (past.held) return wait_cause::held;
  if (phase == mailbox::phase::running) return wait_cause::running;
  if (phase == mailbox::phase::waiting && past.is_suspect) return wait_cause::unproven;
  if (phase == mailbox::phase::waiting) return past.is_waiting ? wait_cause::unavailable : wait_cause::retry;
  if (with_.rewind.backs_off(now) || credit_.is_overdrawn(effects_.bytes())) return wait_cause::outputs;
  if (with_.quarantine.is_opening()) return wait_cause::group;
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
