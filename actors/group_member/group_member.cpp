#include "actors/group_member/group_member.hpp"

#include <algorithm>
#include <utility>

#include "actors/committer/messages.hpp"

namespace troupe::core {
namespace {

void cut_at(std::int64_t end, records_fetched& fetched) {
  fetched.next = end;
  fetched.at_end = true;
  if (!fetched.records) return;
  chunk_builder kept;
  for (const record_data& each : fetched.records->records) {
    if (each.offset < end) kept.add_copy(each);
  }
  fetched.records = kept.empty() ? nullptr : kept.finish(fetched.records->source, nullptr);
}

}  // namespace

group_member::group_member(plan_ptr plan, message_sender actors, driver& brokers)
    : plan_{std::move(plan)},
      actors_{std::move(actors)},
      driver_{brokers},
      budget_{plan_->tuning, plan_->routes.size()} {}

void group_member::on(join_group /*unused*/) {
  release();
  for (const auto& [source, each] : owned_) close(source, phase::needs_offset);
}

void group_member::on(const fetch_for& request) {
  const auto found = owned_.find(request.source);
  if (found == owned_.end() || found->second.epoch != request.epoch) return;
  owned_partition& own = found->second;
  own.owner = request.partition;
  if (own.now != phase::announced) return;
  own.now = phase::open;
  // Until its first commit, a partition must not go by the policy again: `latest` would have moved on.
  std::optional<progress> from = request.from;
  if (!from && own.began_at) from = {*own.began_at};
  if (from && own.truncated) from->truncate(own.truncated->offset);
  if (bounds_ && !plan_->reads_whole(request.source.topic)) apply_bounds(request, from);
  if (from) own.began_at = from->next;
  budget_.open(own.owner.id, own.route, request.head_only);
  driver_.start_fetching(request.source, own.owner, from ? std::optional{from->passed()} : std::nullopt);
  if (std::exchange(own.truncated, std::nullopt)) actors_.send(own.owner, offset_was_reset{0});
}

void group_member::apply_bounds(const fetch_for& request, std::optional<progress>& from) {
  const auto first = bounds_->firsts.find(request.source);
  if (!from && first != bounds_->firsts.end()) from = {first->second};
  if (!plan_->tuning.until_end) return;
  const auto end = bounds_->ends.find(request.source);
  ends_[request.partition] = {std::max(end != bounds_->ends.end() ? end->second : 0, from ? from->passed().next : 0)};
}

void group_member::on(const rewind_partition& request) {
  if (!owns(request.partition, request.source)) return;
  const phase now = owned_.at(request.source).now;
  close(request.source, now == phase::open ? phase::needs_offset : now);
}

void group_member::on(const refetch& request) {
  if (owns(request.partition, request.source) && owned_.at(request.source).now == phase::open)
    driver_.fetch_again(request);
}

void group_member::on(release_partitions answer) {
  if (answer.revoke_id == revokes_) release();
}

void group_member::keep_own(commit_order& order) const {
  std::erase_if(order.entries, [this](const commit_entry& each) { return !owns(each.partition, each.source); });
}

// A static member is given back its predecessor's partitions, whatever it subscribes to.
void group_member::assign(std::span<const topic_partition> partitions, time_point now) {
  for (const topic_partition& source : partitions) {
    if (plan_->reads(source) && !plan_->tier_of(source.topic)) add(source, std::nullopt);
  }
  actors_.send(registered::committer, membership_proven{now});
}

void group_member::revoke(std::span<const topic_partition> partitions, bool are_lost) {
  const std::set<topic_partition> named{partitions.begin(), partitions.end()};
  revoking_.emplace();
  for (auto& [source, each] : owned_) {
    if (!named.contains(each.follows.value_or(source))) continue;
    revoking_->push_back(source);
    each.now = phase::leaving;
    driver_.stop_fetching(source, false);
  }
  if (!are_lost) return actors_.send(registered::coordinator, partitions_revoked{*revoking_, ++revokes_});
  actors_.send(registered::coordinator, partitions_lost{*revoking_});
  release();
}

void group_member::release() {
  if (!revoking_) return;
  remove(*std::exchange(revoking_, std::nullopt));
  driver_.answer_revoke();
}

void group_member::disown(std::vector<topic_partition> partitions) {
  for (const topic_partition& source : partitions) close(source, phase::leaving);
  actors_.send(registered::coordinator, partitions_lost{std::move(partitions)});
}

void group_member::lose_all() {
  std::vector<topic_partition> all = partitions();
  remove(all);
  revoking_.reset();
  actors_.send(registered::coordinator, partitions_lost{std::move(all)});
}

void group_member::follow(const partition_counts& counts) {
  if (revoking_) return;
  if (std::vector<topic_partition> gone = followers_missing_from(counts); !gone.empty()) {
    remove(gone);
    actors_.send(registered::coordinator, partitions_lost{std::move(gone)});
  }
  for (const auto& [topic, count] : counts) {
    const std::optional<retry_tier> tier = plan_->tier_of(topic);
    if (!tier || !counts.contains(tier->source)) continue;
    for (std::int32_t number = 0; number < count; ++number) {
      const topic_partition copies{topic, number};
      const bool is_surplus = number >= counts.at(tier->source);
      const auto source = owned_.find({tier->source, is_surplus ? 0 : number});
      if (source == owned_.end() || source->second.now == phase::leaving) continue;
      if (!is_surplus || !plan_->shares_with(copies)) add(copies, source->first);
    }
  }
}

// A retry topic may have more partitions than its source. Such a surplus one goes with partition 0, and leaves it once
// the source has grown.
std::vector<topic_partition> group_member::followers_missing_from(const partition_counts& counts) const {
  std::vector<topic_partition> gone;
  for (const auto& [copies, each] : owned_) {
    if (!each.follows) continue;
    const auto source = counts.find(each.follows->topic);
    const bool has_moved =
        each.follows->partition != copies.partition && source != counts.end() && copies.partition < source->second;
    if (has_moved || !counts.contains(copies.topic)) gone.push_back(copies);
  }
  return gone;
}

group_member::offset_query group_member::offsets_to_read(
    const std::function<bool(const topic_partition&)>& is_in_transaction) const {
  offset_query query;
  if (plan_->tuning.has_bounds() && !bounds_) return query;
  for (const auto& [source, each] : owned_) {
    if (each.now != phase::needs_offset) continue;
    const std::vector<topic_partition> sharing = sharing_changelog(source, each);
    if (is_in_transaction(source) || std::ranges::any_of(sharing, is_in_transaction)) continue;
    query.wanted.push_back({source, each.route, std::nullopt, {}, each.epoch});
    query.others.insert(query.others.end(), sharing.begin(), sharing.end());
  }
  return query;
}

// A retry partition must not start ahead of a source that is starting anew. A source always waits for its partition of
// the topic that `troupe dlq replay` writes to: another member may have found that topic before this one has.
std::vector<topic_partition> group_member::sharing_changelog(const topic_partition& source,
                                                             const owned_partition& own) const {
  std::vector<topic_partition> all;
  if (!plan_->routes[own.route].has_state()) return all;
  if (own.follows) return owned_.at(*own.follows).now == phase::needs_offset ? std::vector{*own.follows} : all;
  for (int tier = replay_tier; tier <= highest_tier; ++tier) {
    topic_partition copies{plan_->own_topics.retry({source.topic, tier}), source.partition};
    if (tier == replay_tier || owned_.contains(copies)) all.push_back(std::move(copies));
  }
  return all;
}

// "No answer yet" must never become "no offset": `auto.offset.reset` would skip or repeat records.
void group_member::announce(offset_answer read) {
  if (!read.is_stable) return;
  partitions_assigned news;
  for (assignment& each : read.partitions) {
    const auto found = owned_.find(each.source);
    if (found == owned_.end() || found->second.epoch != each.epoch || found->second.now != phase::needs_offset)
      continue;
    found->second.now = phase::announced;
    each.truncated = found->second.truncated;
    news.partitions.push_back(std::move(each));
  }
  if (!news.partitions.empty()) actors_.send(registered::coordinator, std::move(news));
}

load group_member::credit_for(partition_address owner) {
  if (const auto end = ends_.find(owner); end != ends_.end() && end->second.is_reached) return {};
  const load credit = budget_.credit(owner.id);
  if (credit == load{} && budget_.expects_credit(owner.id))
    actors_.send(owner, limit_lowered{budget_.announce_limit(owner.id)});
  return credit;
}

void group_member::deliver(partition_address owner, records_fetched fetched) {
  if (const auto end = ends_.find(owner); end != ends_.end() && fetched.next >= end->second.offset) {
    cut_at(end->second.offset, fetched);
    end->second.is_reached = true;
  }
  if (fetched.records) budget_.charge(owner.id, fetched.records->cost);
  fetched.share = budget_.share(owner.id);
  fetched.limit = budget_.announce_limit(owner.id);
  actors_.send(owner, std::move(fetched));
}

// The commit is read again, since one that was sent may yet be aborted with its outputs. What shares the partition's
// state must commit nothing more, or the state that is loaded next could lack that.
void group_member::on_truncation(const topic_partition& source, truncation found) {
  owned_.at(source).truncated = found;
  for (const auto& [copies, each] : owned_) {
    if (each.now == phase::open && plan_->shares_with(copies) == source) close(copies, phase::needs_offset);
  }
  close(source, phase::needs_offset);
}

std::vector<topic_partition> group_member::partitions() const {
  std::vector<topic_partition> all;
  for (const auto& [source, each] : owned_) all.push_back(source);
  return all;
}

std::set<std::string> group_member::topics() const {
  std::set<std::string> all;
  for (const auto& [source, each] : owned_) all.insert(source.topic);
  return all;
}

std::size_t group_member::opening() const {
  const auto waits = [](const auto& entry) { return entry.second.now < phase::open; };
  return static_cast<std::size_t>(std::ranges::count_if(owned_, waits));
}

void group_member::add(const topic_partition& source, std::optional<topic_partition> follows) {
  if (owned_.contains(source)) return;
  owned_.insert({source, {plan_->route_of(source.topic).value(), std::move(follows), phase::needs_offset, ++epochs_}});
}

// Ends whatever ties the partition to its last actor.
void group_member::close(const topic_partition& source, phase next) {
  owned_partition& own = owned_.at(source);
  close_actor(std::exchange(own.owner, {}));
  own.epoch = ++epochs_;
  own.now = next;
  driver_.stop_fetching(source, false);
}

void group_member::close_actor(partition_address owner) {
  budget_.close(owner.id);
  ends_.erase(owner);
}

void group_member::remove(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    if (const auto gone = owned_.extract(source)) close_actor(gone.mapped().owner);
    driver_.stop_fetching(source, true);
  }
}

bool group_member::owns(partition_address owner, const topic_partition& source) const {
  const auto found = owned_.find(source);
  return found != owned_.end() && found->second.owner == owner;
}

}  // namespace troupe::core
