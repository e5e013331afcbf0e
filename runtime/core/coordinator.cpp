#include "core/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/partition.hpp"
#include "core/state_loader.hpp"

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
  for (auto& [source, each] : members_) drain(each, t.now + 6 * ninth, t);
  if (commit_pending_) t.send(cast::committer, commit_now{commit_by_});
}

void coordinator::on_letter(const letter& mail, turn& t) {
  open<coordinator_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void coordinator::on_exit(const actor_exited& gone, turn& t) {
  for (const auto& [source, each] : members_) {
    if (each.actor.id != gone.who) continue;
    return exit({exit_kind::failed, fmt::format("lost the actor of {}: {}", to_string(source), gone.reason.why)}, t);
  }
}

void coordinator::on(const partitions_assigned& assigned, turn& t) {
  if (commit_by_ != never) return;
  std::vector<topic_partition> added;
  for (const assignment& each : assigned.partitions) {
    const auto known = members_.find(each.source);
    carryover carried = known != members_.end() && !each.went_back ? std::move(known->second.carried) : carryover{};
    if (!fence(each.source, t)) added.push_back(each.source);
    admit(each, std::move(carried), t);
  }
  announce(ownership_changed::kind::assigned, std::move(added), t);
}

void coordinator::on(partitions_revoked revoked, turn& t) {
  for (const topic_partition& source : revoked.partitions) {
    const auto found = members_.find(source);
    if (found != members_.end()) drain(found->second, t.now + plan_->tuning.drain_timeout, t);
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
      std::ranges::find(members_, drained.partition, [](const auto& entry) { return entry.second.actor; });
  if (found == members_.end()) return;
  member& own = found->second;
  own.now = own.now == phase::consuming ? phase::rewinding : phase::drained;
  if (own.now != phase::rewinding) return;
  own.carried = std::move(drained.carried);
  dismiss(own, t);
  t.send(ports::poller, rewind_partition{found->first, drained.partition});
}

void coordinator::on(state_loaded loaded, turn& t) {
  const auto found = members_.find(loaded.given.source);
  if (found == members_.end() || found->second.actor.id != loaded.loader) return;
  start_partition(loaded.given, std::move(loaded.committed), std::move(loaded.found), t);
}

void coordinator::on(const discard_record& request, turn& t) {
  const auto found = members_.find(request.source);
  if (found != members_.end() && found->second.now == phase::consuming) {
    return t.send(found->second.actor, request.order);
  }
  const std::string text = fmt::format("{}: is not sent to dead letters, since its partition is not running here",
                                       to_string(request.source, request.order.offset));
  t.send(ports::audience, log_line{log_level::warning, text});
}

void coordinator::on(commit_settled /*unused*/, turn& t) {
  commit_pending_ = false;
  std::vector<topic_partition> released = in_phase(phase::committing);
  for (const topic_partition& source : released) std::ignore = fence(source, t);
  announce(ownership_changed::kind::revoked, std::move(released), t);
}

void coordinator::advance(turn& t) {
  const auto any = [&](phase wanted) {
    return std::ranges::any_of(members_, [&](const auto& entry) { return entry.second.now == wanted; });
  };
  if (t.now >= commit_by_) {  // The committer may be the very actor whose fault caused this stop.
    for (auto& [source, each] : members_) each.now = phase::committing;
    on(commit_settled{}, t);
  }
  if (!commit_pending_ && !any(phase::draining) && any(phase::drained)) {
    for (const topic_partition& source : in_phase(phase::drained)) members_.at(source).now = phase::committing;
    commit_pending_ = true;
    t.send(cast::committer, commit_now{commit_by_ != never ? commit_by_ : t.now + plan_->tuning.revoke_commit_timeout});
  }
  if (revoking_ &&
      std::ranges::none_of(revoking_->partitions, [&](const auto& source) { return members_.contains(source); })) {
    t.send(ports::poller, release_partitions{revoking_->ticket});
    revoking_.reset();
  }
  if (commit_by_ != never && members_.empty()) {
    if (leaving_) t.send(ports::poller, leave_group{});
    exit({}, t);
  }
}

void coordinator::admit(const assignment& given, carryover carried, turn& t) {
  std::optional<progress> inherited;
  if (given.committed) {
    parsed_progress parsed = from_metadata(*given.committed, given.metadata);
    inherited = std::move(parsed.state);
    if (!parsed.problem.empty()) {
      const std::string text = fmt::format("{}: the commit's metadata {}; starting at the committed offset",
                                           to_string(given.source, *given.committed), parsed.problem);
      t.send(ports::audience, log_line{log_level::warning, text, "metadata", 10});
    }
  }
  member& own = members_[given.source] = {{}, phase::loading, std::move(carried)};
  if (!plan_->routes[given.route].has_state()) return start_partition(given, std::move(inherited), {}, t);
  own.actor = {t.fresh_id()};
  spawn(own.actor.id, std::make_unique<state_loader>(plan_, given, std::move(inherited)), t);
}

void coordinator::start_partition(const assignment& given, std::optional<progress> committed, loaded_state loaded,
                                  turn& t) {
  const std::optional<log_id> log = given.log || !committed ? given.log : committed->log;
  fetch_for fetch{given.source, given.ticket, {t.fresh_id()}, plan_->tier_of(given.source.topic).has_value()};
  if (loaded.resume && loaded.resume->next != given.committed) fetch.from = loaded.resume->next;
  inheritance start{std::move(committed), log, std::exchange(members_.at(given.source), {fetch.partition}).carried,
                    std::move(loaded)};
  spawn(fetch.partition.id,
        std::make_unique<partition>(plan_, plan_->routes[given.route], given.source, std::move(start)), t);
  t.send(cast::committer, track_partition{fetch.partition, given.source, log});
  t.send(ports::poller, std::move(fetch));
}

void coordinator::dismiss(member& leaving, turn& t) {
  if (leaving.actor) t.signal(std::exchange(leaving.actor, {}).id, stop_order{t.now});
}

void coordinator::drain(member& leaving, time_point deadline, turn& t) {
  if (leaving.now < phase::consuming) {
    dismiss(leaving, t);
    leaving.now = phase::drained;
  }
  if (leaving.now == phase::consuming) leaving.now = phase::draining;
  if (leaving.actor) t.send(leaving.actor, drain_order{deadline});
}

// Returns whether the partition was this member's.
bool coordinator::fence(const topic_partition& source, turn& t) {
  const auto gone = members_.extract(source);
  if (gone) dismiss(gone.mapped(), t);
  return !gone.empty();
}

std::vector<topic_partition> coordinator::in_phase(phase wanted) const {
  std::vector<topic_partition> found;
  for (const auto& [source, each] : members_) {
    if (each.now == wanted) found.push_back(source);
  }
  return found;
}

void coordinator::announce(ownership_changed::kind how, std::vector<topic_partition> partitions, turn& t) {
  if (partitions.empty()) return;
  constexpr std::array verbs{"assigned", "revoked", "lost"};
  const log_level level = how == ownership_changed::kind::lost ? log_level::warning : log_level::info;
  t.send(ports::audience,
         log_line{level, fmt::format("{} {}", verbs.at(static_cast<std::size_t>(how)), to_string(partitions))});
  t.send(ports::audience, ownership_changed{how, std::move(partitions)});
}

}  // namespace troupe::core
