#include "actors/coordinator/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "actors/committer/messages.hpp"
#include "actors/coordinator/state_loader.hpp"
#include "actors/group_member/messages.hpp"

namespace troupe::core {

void coordinator::on_start(turn& t) {
  t.send(ports::poller, join_group{});
  announce_ready(t);
}

// The actors that stop after this one get the last ninth of the time.
void coordinator::on_stop(const stop_order& order, turn& t) {
  const duration ninth = (order.deadline - t.now) / 9;
  leaving_ = order.for_good;
  commit_by_ = std::min(commit_by_, t.now + 8 * ninth);
  for (auto& [source, each] : partitions_) drain(each, t.now + 6 * ninth, t);
  if (commit_pending_) t.send(registered::committer, commit_now{commit_by_});
}

void coordinator::on_message(const message& mail, turn& t) {
  open<coordinator_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void coordinator::on_exit(const actor_exited& gone, turn& t) {
  for (const auto& [source, each] : partitions_) {
    if (each.actor.id != gone.who) continue;
    return exit({exit_kind::failed, fmt::format("lost the actor of {}: {}", to_string(source), gone.reason.why)}, t);
  }
}

void coordinator::on(const partitions_assigned& assigned, turn& t) {
  if (commit_by_ != never) return;
  std::vector<topic_partition> added;
  for (const assignment& each : assigned.partitions) {
    const auto known = partitions_.find(each.source);
    carryover carried = known != partitions_.end() && !each.truncated ? std::move(known->second.carried) : carryover{};
    if (!fence(each.source, t)) added.push_back(each.source);
    load(partitions_[each.source] = {{}, phase::waiting, std::move(carried), each}, t);
  }
  announce(ownership_changed::kind::assigned, std::move(added), t);
}

void coordinator::on(partitions_revoked revoked, turn& t) {
  for (const topic_partition& source : revoked.partitions) {
    const auto found = partitions_.find(source);
    if (found != partitions_.end()) drain(found->second, t.now + plan_->tuning.drain_timeout, t);
  }
  revoking_ = std::move(revoked);
}

void coordinator::on(const partitions_lost& lost, turn& t) {
  std::vector<topic_partition> fenced;
  std::ranges::copy_if(lost.partitions, std::back_inserter(fenced),
                       [&](const topic_partition& source) { return fence(source, t); });
  announce(ownership_changed::kind::lost, std::move(fenced), t);
}

void coordinator::on(partition_drained drained, turn& t) {
  const auto found =
      std::ranges::find(partitions_, drained.partition, [](const auto& entry) { return entry.second.actor; });
  if (found == partitions_.end()) return;
  owned_partition& own = found->second;
  if (own.now != phase::consuming) {
    own.now = phase::drained;
    return;
  }
  own.carried = std::move(drained.carried);
  rewind(own, t);
}

void coordinator::on(state_loaded loaded, turn& t) {
  const auto found = partitions_.find(loaded.source);
  if (found == partitions_.end() || found->second.actor.id != loaded.loader) return;
  start_partition(found->second, std::move(loaded.committed), std::move(loaded.found), t);
}

void coordinator::on(const steer_record& request, turn& t) {
  const auto found = partitions_.find(request.source);
  if (found != partitions_.end() && found->second.now == phase::consuming) {
    return request.discards ? t.send(found->second.actor, discard_order{request.offset})
                            : t.send(found->second.actor, wake_order{request.offset});
  }
  const std::string text =
      fmt::format("{}: is not {}, since its partition is not running here", to_string(request.source, request.offset),
                  request.discards ? "sent to dead letters" : "woken");
  t.send(ports::monitor, log_line{log_level::warning, text});
}

void coordinator::on(commit_settled /*unused*/, turn& t) {
  commit_pending_ = false;
  std::vector<topic_partition> released = in_phase(phase::committing);
  for (const topic_partition& source : released) std::ignore = fence(source, t);
  announce(ownership_changed::kind::revoked, std::move(released), t);
}

void coordinator::advance(turn& t) {
  const auto any = [&](phase wanted) {
    return std::ranges::any_of(partitions_, [&](const auto& entry) { return entry.second.now == wanted; });
  };
  if (t.now >= commit_by_) {  // The committer may be the very actor whose fault caused this stop.
    for (auto& [source, each] : partitions_) each.now = phase::committing;
    on(commit_settled{}, t);
  }
  if (!commit_pending_ && !any(phase::draining) && any(phase::drained)) {
    for (const topic_partition& source : in_phase(phase::drained)) partitions_.at(source).now = phase::committing;
    commit_pending_ = true;
    t.send(registered::committer,
           commit_now{commit_by_ != never ? commit_by_ : t.now + plan_->tuning.revoke_commit_timeout});
  }
  if (revoking_ &&
      std::ranges::none_of(revoking_->partitions, [&](const auto& source) { return partitions_.contains(source); })) {
    t.send(ports::poller, release_partitions{revoking_->revoke_id});
    revoking_.reset();
  }
  if (commit_by_ != never && partitions_.empty()) {
    if (leaving_) t.send(ports::poller, leave_group{});
    exit({}, t);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a retry partition has none of its own.
void coordinator::load(owned_partition& next, turn& t) {
  const assignment& given = next.given;
  const owned_partition* source = source_of(next);
  if (plan_->shares_with(given.source) && (source == nullptr || source->now != phase::consuming)) return;

  std::optional<progress> committed;
  if (given.committed) {
    parsed_progress parsed = from_metadata(*given.committed, given.metadata);
    committed = std::move(parsed.state);
    committed->leader_epoch = given.leader_epoch;
    if (!parsed.problem.empty()) {
      const std::string text = fmt::format("{}: the commit's metadata {}; starting at the committed offset",
                                           to_string(given.source, *given.committed), parsed.problem);
      t.send(ports::monitor, log_line{log_level::warning, text, "metadata", 10});
    }
  }
  if (!plan_->routes[given.route].has_state()) return start_partition(next, std::move(committed), {}, t);
  next.now = phase::loading;
  next.actor = {t.fresh_id()};
  const state_load work{plan_, given, std::move(committed), source == nullptr ? loaded_state{} : source->loaded};
  spawn(next.actor.id, std::make_unique<state_loader>(work), t);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
void coordinator::start_partition(owned_partition& next, std::optional<progress> committed, loaded_state loaded,
                                  turn& t) {
  const assignment& given = next.given;
  const std::optional<log_id> log = given.log || !committed ? given.log : committed->log;
  for (std::optional<progress>* each : {&committed, &loaded.resume}) {
    if (*each && next.carried.repeats_parked) (*each)->parked.reset();
    if (*each && given.truncated) (*each)->truncate(given.truncated->offset);
    if (*each && (*each)->log && (*each)->log != log) (*each)->leader_epoch.reset();  // Each log counts its own.
  }
  next.now = phase::consuming;
  next.actor = {t.fresh_id()};
  next.loaded = {.values = loaded.values, .state_id = loaded.state_id};
  fetch_for fetch{given.source, given.epoch, next.actor, plan_->tier_of(given.source.topic).has_value(),
                  loaded.resume ? loaded.resume : committed};
  const owned_partition* source = source_of(next);
  partition_start start{std::move(committed), log, std::exchange(next.carried, {}), std::move(loaded),
                        source == nullptr ? partition_address{} : source->actor};
  spawn(next.actor.id, make_partition(plan_, given.source, std::move(start)), t);
  t.send(registered::committer, track_partition{next.actor, given.source, log});
  t.send(ports::poller, std::move(fetch));
  for (owned_partition* each : sharers_of(next)) {
    if (each->now == phase::waiting) load(*each, t);
  }
}

const coordinator::owned_partition* coordinator::source_of(const owned_partition& copies) const {
  const std::optional<topic_partition> source = plan_->shares_with(copies.given.source);
  const auto found = source ? partitions_.find(*source) : partitions_.end();
  return found == partitions_.end() ? nullptr : &found->second;
}

std::vector<coordinator::owned_partition*> coordinator::sharers_of(const owned_partition& source) {
  std::vector<owned_partition*> found;
  const topic_partition& name = source.given.source;
  if (!plan_->routes[source.given.route].is_bound_to_partitions()) return found;
  for (int tier = replay_tier; tier <= highest_tier; ++tier) {
    const auto copies = partitions_.find({plan_->own_topics.retry({name.topic, tier}), name.partition});
    if (copies != partitions_.end() && plan_->shares_with(copies->first) == name) found.push_back(&copies->second);
  }
  return found;
}

// NOLINTNEXTLINE(misc-no-recursion): a retry partition has none of its own.
void coordinator::rewind(owned_partition& next, turn& t) {
  const partition_address last = next.actor;
  dismiss(next, t);
  next.now = phase::rewinding;
  t.send(ports::poller, rewind_partition{next.given.source, last});
}

// What shares its state or its handler cannot outlast it. The poller hears of those first, and commits no more for
// them. NOLINTNEXTLINE(misc-no-recursion): likewise.
void coordinator::dismiss(owned_partition& leaving, turn& t) {
  stop_actor(leaving, t);
  for (owned_partition* each : sharers_of(leaving)) {
    if (each->now == phase::consuming) {
      rewind(*each, t);
    } else if (each->now == phase::loading || each->now == phase::draining) {
      stop_actor(*each, t);
      each->now = each->now == phase::loading ? phase::waiting : phase::drained;
    }
  }
}

void coordinator::stop_actor(owned_partition& leaving, turn& t) {
  leaving.loaded = {};
  if (leaving.actor) t.signal(std::exchange(leaving.actor, {}).id, stop_order{t.now});
}

void coordinator::drain(owned_partition& leaving, time_point deadline, turn& t) {
  if (leaving.now < phase::consuming) {
    dismiss(leaving, t);
    leaving.now = phase::drained;
  }
  if (leaving.now == phase::consuming) leaving.now = phase::draining;
  if (leaving.actor) t.send(leaving.actor, drain_order{deadline});
}

// Returns whether the partition was this member's.
bool coordinator::fence(const topic_partition& source, turn& t) {
  auto gone = partitions_.extract(source);
  if (gone) dismiss(gone.mapped(), t);
  return !gone.empty();
}

std::vector<topic_partition> coordinator::in_phase(phase wanted) const {
  std::vector<topic_partition> found;
  for (const auto& [source, each] : partitions_) {
    if (each.now == wanted) found.push_back(source);
  }
  return found;
}

void coordinator::announce(ownership_changed::kind how, std::vector<topic_partition> partitions, turn& t) {
  if (partitions.empty()) return;
  constexpr std::array verbs{"assigned", "revoked", "lost"};
  const log_level level = how == ownership_changed::kind::lost ? log_level::warning : log_level::info;
  t.send(ports::monitor,
         log_line{level, fmt::format("{} {}", verbs.at(static_cast<std::size_t>(how)), to_string(partitions))});
  t.send(ports::monitor, ownership_changed{how, std::move(partitions)});
}

std::unique_ptr<actor> make_coordinator(plan_ptr plan) { return std::make_unique<coordinator>(std::move(plan)); }

}  // namespace troupe::core
