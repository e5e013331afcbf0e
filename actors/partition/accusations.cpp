#include "actors/partition/accusations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/quarantine/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr duration shortest_wait = 5s;
constexpr std::chrono::seconds longest_detention = 10min;
// Its run may well kill the process and settle nothing. This leaves an operator time to act between the deaths.
constexpr duration wait_with_no_verdict = 1min;
// Of verdicts between two successes, and of records that are accused together.
constexpr int most_without_proof = 3;
// The search for one other killer breaks no more waits.
constexpr int most_broken_waits = 6;
constexpr int lines_of_one_cause = 10;

}  // namespace

accusations::accusations(evidence& known, const tuning& limits, mailbox& records)
    : known_{known},
      records_{records},
      verdict_at_{kills_for_verdict(limits.quarantine_kills)},
      commit_interval_{limits.commit_interval},
      next_in_turn_{known.horizon},
      route_{.verdicts = known.unproven_verdicts} {
  for (const auto& [offset, kills] : known_.kills) {
    records_.bar(offset);
    if (kills >= verdict_at_) continue;
    waiting_.insert(offset);
    if (!known_.proven.contains(offset)) ++route_.accused;
  }
}

doubts accusations::start(const topic_partition& source, time_point now) {
  source_ = source;
  began_ = now;
  return route_;
}

void accusations::hear(route_doubts news) {
  if (news.after_success) note_success();
  route_ = news.total;
}

void accusations::advance(std::int64_t successes, turn& t) {
  if (successes > successes_ && route_ != doubts{}) {
    note_success();
    t.send(registered::isolation_arbiter, record_succeeded{{t.self}});
  }
  successes_ = std::max(successes_, successes);

  if (waiting_.empty()) return;
  if (killed_whatever_runs()) {
    if (std::exchange(told_of_kills_, true)) return;
    t.send(ports::monitor, log_line{log_level::error, problem(), "kills from outside", lines_of_one_cause});
  } else if (!std::exchange(told_of_wait_, true)) {
    t.send(ports::monitor, log_line{log_level::warning, problem(), "accused records", lines_of_one_cause});
  }
}

bool accusations::detain(slot which) {
  const std::int64_t offset = records_.records()[which].offset;
  if (!waiting_.contains(offset)) return false;
  records_.keep_barred(which);
  detained_[offset] = which;
  return true;
}

// They take turns from one owner to the next, or a killer that cannot be convicted would keep the others waiting.
std::optional<std::int64_t> accusations::release(time_point now) {
  std::erase_if(detained_, [this](const auto& entry) {  // An operator may have sent it to dead letters.
    return !records_.holds(entry.second, entry.first) || records_.phase_of(entry.second) != mailbox::phase::barred;
  });
  if (detained_.empty()) return std::nullopt;
  const auto next = detained_.lower_bound(next_in_turn_);
  const auto [offset, which] = next == detained_.end() ? *detained_.begin() : *next;
  // Older records that have not run yet would be isolated with it.
  if (now - began_ < wait_for(offset) || !records_.tried_before(offset, false)) return std::nullopt;
  detained_.erase(offset);
  waiting_.erase(offset);
  records_.put_back(which);
  known_.broken_waits = 0;
  return offset;
}

bool accusations::runs_again(std::int64_t offset) const {
  const auto found = known_.kills.find(offset);
  return found != known_.kills.end() && found->second < verdict_at_ && !waiting_.contains(offset);
}

bool accusations::death_counts(std::int64_t offset) const {
  return runs_again(offset) && (known_.kills.at(offset) + 1 < verdict_at_ || may_convict(offset));
}

std::int64_t accusations::end_of_room() const {
  return known_.kills.size() < most_accused || waiting_.empty() ? all_offsets.end : *waiting_.rbegin() + 1;
}

// A finished record beyond the offset may be left out of the metadata, and then needs its verdict again.
void accusations::forget_finished(const progress& state) {
  std::erase_if(known_.kills, [&](const auto& entry) {
    const auto [offset, kills] = entry;
    const bool is_finished = kills >= verdict_at_ ? offset < state.next
                             : state.parked       ? state.passed().covers(offset) && !records_.may_come_back(offset)
                                                  : state.covers(offset);
    if (!is_finished) return false;
    forgotten_.insert(entry);
    records_.unbar(offset);
    return true;
  });
  const auto is_gone = [this](std::int64_t offset) { return !known_.kills.contains(offset); };
  std::erase_if(known_.proven, is_gone);
  std::erase_if(waiting_, is_gone);
}

evidence accusations::for_rewind() const {
  evidence all = known_;
  all.kills.insert(forgotten_.begin(), forgotten_.end());
  return all;
}

std::chrono::seconds accusations::lived(time_point now) const {
  return std::min(std::max(known_.lived, std::chrono::ceil<std::chrono::seconds>(now - began_)), longest_detention);
}

std::string accusations::problem() const {
  if (waiting_.empty()) return {};
  const std::int64_t offset = *waiting_.begin();
  std::string wait =
      fmt::format("{}: the process died while this record ran alone, so it runs again once this owner has lived for {}",
                  to_string(source_, offset), readable(wait_for(offset)));
  if (!killed_whatever_runs()) return wait;
  return fmt::format(
      "{}. The process is being killed whatever it runs, so no record is blamed: check its liveness probe and its "
      "memory limit. If the records really are bad, mend the handler, or send each to dead letters from the status "
      "page",
      wait);
}

void accusations::note_success() {
  for (const auto& [offset, kills] : known_.kills) {
    if (kills < verdict_at_) known_.proven.insert(offset);
  }
  known_.unproven_verdicts = 0;
  route_ = {};
}

bool accusations::may_convict(std::int64_t offset) const {
  return known_.proven.contains(offset) ||
         (route_.verdicts < most_without_proof && route_.accused <= most_without_proof);
}

// An owner lived for up to one commit interval longer than its last commit says.
duration accusations::wait_for(std::int64_t offset) const {
  const duration least = may_convict(offset) ? shortest_wait : wait_with_no_verdict;
  return std::clamp<duration>(2 * (known_.lived + commit_interval_), least, longest_detention);
}

bool accusations::killed_whatever_runs() const {
  return known_.broken_waits > most_broken_waits ||
         std::ranges::any_of(waiting_, [this](std::int64_t offset) { return !may_convict(offset); });
}

}  // namespace troupe::core
