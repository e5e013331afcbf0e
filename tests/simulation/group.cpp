#include "simulation/group.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

namespace troupe::seeded {

void group::join(member_id who, client contact) {
  world_.trace("group: {} joins", contact.name);
  const auto same_seat = [&](const auto& entry) { return entry.second.contact.seat == contact.seat; };
  const auto predecessor = std::ranges::find_if(members_, same_seat);
  const member_id replaced = world_.plan.static_members && predecessor != members_.end() ? predecessor->first : 0;
  // The join of a process that has died since can arrive after its successor's.
  if (replaced > who) return;
  members_.insert({who, {std::move(contact), world_.now()}});
  watch_session(who);

  for (placement& each : placements_) {
    if (replaced != 0 ? each.target == replaced : world_.random.one_in(members_.size())) each.target = who;
  }
  if (replaced != 0) {
    remove(replaced);
  } else {
    revoking_all_ = world_.plan.eager;
  }
  reconcile();
}

void group::leave(member_id who) {
  if (!has(who)) return;
  remove(who);
  revoking_all_ = world_.plan.eager;
  reconcile();
}

void group::release(member_id who) {
  if (!has(who)) return;
  member& from = members_.at(who);
  for (const std::size_t partition : std::exchange(from.revoking, {})) placements_[partition].owner = 0;
  from.awaits_assignment = true;
  ++from.generation;
  reconcile();
}

std::string group::check_commit(member_id who, std::uint64_t generation) {
  if (!has(who)) {
    world_.saw(sight::zombie_commit);
    return "unknown member";
  }
  member& from = members_.at(who);
  from.last_heard = world_.now();
  if (generation != from.generation) return "illegal generation";
  return world_.strikes(fault::failed_commit, 6) ? "rebalance in progress" : "";
}

void group::expel(member_id who) {
  if (!has(who)) return;
  const client& contact = members_.at(who).contact;
  world_.trace("group: {} is expelled", contact.name);
  const std::array latest{10ms, 2 * world_.plan.session_timeout, 2 * world_.plan.storm};
  world_.after(world_.random.between(0ms, world_.random.pick(latest)),
               [tell = contact.tell] { tell({group_news::kind::expelled}); });
  leave(who);
}

void group::reassign() {
  for (placement& each : placements_) {
    if (world_.random.one_in(2)) each.target = 0;
  }
  revoking_all_ = world_.plan.eager;
  reconcile();
}

void group::watch_session(member_id who) {
  world_.after(world_.plan.session_timeout / 3, [this, who] {
    if (!has(who)) return;
    member& watched = members_.at(who);
    if (watched.contact.heartbeats()) watched.last_heard = world_.now();
    if (world_.now() - watched.last_heard >= world_.plan.session_timeout) return expel(who);
    watch_session(who);
  });
}

void group::remove(member_id who) {
  members_.erase(who);
  for (placement& each : placements_) {
    if (each.owner == who) each.owner = 0;
  }
}

void group::reconcile() {
  if (members_.empty()) return;
  for (placement& each : placements_) {
    if (!has(each.target)) each.target = anyone();
  }
  for (auto& [who, each] : members_) revoke_from(who, each);
  if (revoking_all_ && std::ranges::any_of(placements_, [](placement each) { return each.owner != 0; })) return;
  revoking_all_ = false;
  for (auto& [who, each] : members_) assign_to(who, each);
}

void group::revoke_from(member_id who, member& from) {
  if (!from.revoking.empty()) return;
  for (std::size_t partition = 0; partition < placements_.size(); ++partition) {
    const auto [owner, target] = placements_[partition];
    if (owner == who && (revoking_all_ || target != who)) from.revoking.push_back(partition);
  }
  if (!from.revoking.empty()) from.contact.tell({group_news::kind::revoked, from.revoking, from.generation});
}

void group::assign_to(member_id who, member& to) {
  if (!to.revoking.empty()) return;
  std::vector<std::size_t> gained;
  for (std::size_t partition = 0; partition < placements_.size(); ++partition) {
    placement& each = placements_[partition];
    if (each.owner != 0 || each.target != who) continue;
    each.owner = who;
    gained.push_back(partition);
  }
  if (!std::exchange(to.awaits_assignment, false) && gained.empty()) return;
  to.contact.tell({group_news::kind::assigned, std::move(gained), ++to.generation});
}

member_id group::anyone() {
  return std::next(members_.begin(), static_cast<std::ptrdiff_t>(world_.random.below(members_.size())))->first;
}

}  // namespace troupe::seeded
