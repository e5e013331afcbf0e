// The checks of the search for records that kill the process.
#include <algorithm>
#include <utility>

#include "simulation/auditor.hpp"

namespace troupe::seeded {
namespace {

using core::evidence;
using core::suspicion;

// The figures of docs/internals/quarantine.md.
constexpr int deaths_before_kills_count = 4;
constexpr int most_verdicts_without_proof = 3;
constexpr auto shortest_wait = 5s;
constexpr auto time_for_items = 30s;

// Whether a death now would count against the record at `offset`.
bool accounts_for(const evidence& marks, std::int64_t offset) {
  if (!marks.open) return false;
  return marks.level < suspicion::windowed ||
         (marks.window && marks.window->begin <= offset && offset < marks.window->end);
}

bool runs_alone(const evidence& marks) { return marks.open && marks.level == suspicion::isolated && marks.window; }

// The assignment in the same process, if any, that the brokers believe to be running alone.
const assignment_history* isolated_beside(const assignment_history& under) {
  for (const assignment_history* other : under.process.assignments) {
    if (other->began <= under.process.actor_broke_at) continue;  // Its actor may be gone, and its turn with it.
    if (other != &under && runs_alone(other->stored) && other->now == assignment_history::phase::owned) return other;
  }
  return nullptr;
}

bool ended_uncleanly(const assignment_history& under) { return under.stored.open && has_moved(under); }

}  // namespace

void auditor::check_evidence_for_call(const assignment_history& under, const record_history& record) {
  if (world_.plan.tuning.quarantine_kills == 0) return;
  const std::string& who = under.process.name;
  const std::string& name = record.what->name;
  if (runs_alone(under.stored)) world_.saw(sight::isolated_call);
  if (!accounts_for(under.stored, record.what->offset) && !under.process.restarting()) {
    world_.fail(promise::quarantine, "{} starts {} outside the evidence that it has committed", who, name);
  }
  if (const assignment_history* alone = isolated_beside(under)) {
    world_.fail(promise::quarantine, "{} starts {} while {} is marked as running alone", who, name, alone->log.name);
  }
  const auto kills = under.stored.kills.find(record.what->offset);
  if (kills == under.stored.kills.end()) return;
  if (kills->second >= world_.plan.kills_for_verdict()) {
    world_.fail(promise::quarantine, "{} starts {} after its verdict", who, name);
  }
  if (!record.what->kills) world_.saw(sight::acquittal);
  if (world_.now() < under.began + shortest_wait || (record.calls == 0 && !runs_alone(under.stored))) {
    world_.fail(promise::quarantine, "{} starts the accused {} before its wait is over, or in company", who, name);
  }
}

void auditor::check_claimed_evidence(const assignment_history& under, const evidence& claim) {
  if (world_.plan.tuning.quarantine_kills == 0) return;
  const std::string& who = under.process.name;
  for (const call_history* each : under.process.running) {
    if (each->abandoned()) continue;
    const std::string& name = each->record.what->name;
    if (&each->assignment != &under && runs_alone(claim) && under.now == assignment_history::phase::owned) {
      world_.fail(promise::quarantine, "{} marks {} as running alone while {} runs", who, under.log.name, name);
    }
    // A drain that runs out of time closes the partition, once it has asked the calls to stop. A pause or a broken
    // dispatcher can delay that request, which `process_rests` still demands.
    const bool delayed = under.process.was_paused || under.process.restarting();
    const bool given_up = !claim.open && (each->stop.stop_requested() || delayed);
    if (&each->assignment == &under && !accounts_for(claim, each->record.what->offset) && !given_up) {
      world_.fail(promise::quarantine, "{} withdraws the evidence for {} while it runs", who, name);
    }
  }
}

// Kills count once they are stored: an expelled member that restarts its actors reads the marks of a living owner.
void auditor::commit_stored(assignment_history& under) {
  const evidence before = std::exchange(under.stored, under.log.stored().marks);
  check_proof(under, before.open ? before : under.inherited.marks);
  check_verdicts_last(under);
  if (under.stored.kills == before.kills) return;
  for (const auto& [offset, kills] : under.stored.kills) {
    if (const int ends = unclean_ends_at(under.log, offset); kills > ends) {
      world_.fail(promise::quarantine, "{} counts {} kills for {}@{}, but {} owners ended while it ran alone",
                  under.process.name, kills, under.log.name, offset, ends);
    }
  }
}

// Without transactions, a commit that is slow can be stored after a later one.
void auditor::check_verdicts_last(const assignment_history& under) {
  for (const auto& [offset, kills] : std::exchange(stored_kills_[&under.log], under.stored.kills)) {
    if (!world_.plan.tuning.transactions || kills < world_.plan.kills_for_verdict()) continue;
    if (under.stored.kills.contains(offset) || covers(under.log.stored(), under.log.records.at(offset))) continue;
    world_.fail(promise::quarantine, "{} forgets the verdict on {}@{}", under.process.name, under.log.name, offset);
  }
}

void auditor::check_proof(const assignment_history& under, const evidence& before) {
  const evidence& claim = under.stored;
  const std::string& who = under.process.name;
  if (claim.unproven_verdicts > most_verdicts_without_proof) {
    world_.fail(promise::quarantine, "{} convicts a fourth record of {} without proof", who, under.log.name);
  }
  if (under.process.routes_with_a_success.contains(under.log.route)) return;
  const auto is_new_verdict_without_proof = [&](const auto& entry) {
    const auto earlier = before.kills.find(entry.first);
    const int needed = world_.plan.kills_for_verdict();
    return entry.second >= needed && !before.proven.contains(entry.first) &&
           (earlier == before.kills.end() || earlier->second < needed);
  };
  if (!std::ranges::includes(before.proven, claim.proven) ||
      claim.unproven_verdicts <
          before.unproven_verdicts + std::ranges::count_if(claim.kills, is_new_verdict_without_proof)) {
    world_.fail(promise::quarantine, "{} claims proof for {}, though no call of its route has succeeded there", who,
                under.log.name);
  }
}

void auditor::write_started(const call_history& origin) {
  const assignment_history& under = origin.assignment;
  const assignment_history* alone = isolated_beside(under);
  if (alone == nullptr) return;
  const auto waited_too_long = [this](const auto& entry) {
    const record_history& each = entry.second;
    return each.what->sends && each.done &&
           std::min(each.item_written_at, world_.now()) - each.first_done_at >= time_for_items;
  };
  if (std::ranges::any_of(under.records, waited_too_long)) return;
  world_.fail(promise::quarantine, "{} writes an item of {} while {} is marked as running alone", under.process.name,
              origin.record.what->name, alone->log.name);
}

// Killers share a search, so one may cause the deaths that lead to another. Only the sum is bounded. A verdict ends the
// search, so one that was under way for another killer begins again.
void auditor::killer_struck(const call_history& call) {
  process_history& victim = call.assignment.process;
  world_.trace("{}: dies of {}", victim.name, call.record.what->name);
  world_.saw(sight::killer_death);
  killers_.insert(call.record.what);
  ++deaths_;
  for (assignment_history* each : victim.assignments) each->ended_by_killer = !has_moved(*each);

  const auto ended_otherwise = [](const auto& each) { return ended_uncleanly(each) && !each.ended_by_killer; };
  if (std::ranges::any_of(assignments_, ended_otherwise)) return;
  world_.saw(sight::counted_death);
  const std::ptrdiff_t searches = 2 * std::ssize(killers_) - 1;
  const auto most = searches * deaths_before_kills_count + std::ssize(killers_) * world_.plan.kills_for_verdict();
  if (std::cmp_greater(deaths_, most)) {
    world_.fail(promise::quarantine, "{} dies of {}, which makes {} deaths for {} killers and no other unclean end",
                victim.name, call.record.what->name, deaths_, killers_.size());
  }
}

void auditor::verdict_released(const assignment_history& under, record_history& record) {
  const std::string& who = under.process.name;
  world_.trace("{}: {} is convicted, and goes to the dead-letter topic", who, record.what->name);
  record.convicted = true;
  if (!is_convicted(under, record) || under.route.on_exhausted != on_exhausted::dead_letter) {
    world_.fail(promise::quarantine, "{} dead-letters {} as a killer, after {} owners ended while it ran alone", who,
                record.what->name, unclean_ends_at(under.log, record.what->offset));
  }
}

bool auditor::is_convicted(const assignment_history& under, const record_history& record) const {
  const int needed = world_.plan.kills_for_verdict();
  return needed > 0 && unclean_ends_at(under.log, record.what->offset) >= needed;
}

int auditor::unclean_ends_at(const partition_log& log, std::int64_t offset) const {
  return static_cast<int>(std::ranges::count_if(assignments_, [&](const assignment_history& each) {
    return &each.log == &log && ended_uncleanly(each) && runs_alone(each.stored) &&
           each.stored.window == core::offset_range{offset, offset + 1};
  }));
}

}  // namespace troupe::seeded
