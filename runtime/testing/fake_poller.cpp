#include "testing/fake_poller.hpp"

#include <utility>

#include "testing/cluster/fake_transaction.hpp"

namespace troupe::testing {

fake_poller::fake_poller(fake_cluster& cluster, core::plan_ptr plan, virtual_scheduler& scheduler, bool from_latest)
    : cluster_{cluster}, plan_{std::move(plan)}, scheduler_{scheduler}, from_latest_{from_latest} {}

void fake_poller::take(core::poller_message message) {
  const auto join = [this](core::join_group request) {
    has_joined_ = true;
    member_.on(request);
  };
  const auto leave = [this](core::leave_group /*unused*/) {
    has_joined_ = false;
    member_.lose_all();
  };
  const auto tell_retention = [this](core::retention_wanted& request) {
    plan_->actors.send(request.partition, core::retention_read{cluster_.partitions.at(request.source).retention});
  };
  std::visit(
      core::overloaded{join, leave, tell_retention, [this](core::commit_order& order) { commit(std::move(order)); },
                       [this](auto& other) { member_.on(other); }},
      static_cast<core::poller_message::variant&>(message));
  poll();
}

void fake_poller::poll() {
  tables_.follow(*plan_, cluster_, scheduler_.now());
  if (!has_joined_) return;
  if (!revoking() && !lost_meanwhile_.empty()) lose(std::exchange(lost_meanwhile_, {}));
  if (!revoking()) assign();
  member_.announce(
      read_offsets(cluster_, member_.offsets_to_read([](const topic_partition& /*any*/) { return false; })));
  for (auto& [source, each] : open_) {
    if (std::exchange(each.was_reset, false)) member_.note_start(source, each.fetch.position());
    for (core::load credit; each.fetch.has_news() && (credit = member_.credit_for(each.owner)) != core::load{};) {
      member_.deliver(each.owner, each.fetch.next(credit, each.route));
    }
  }
}

void fake_poller::revoke(const std::vector<topic_partition>& partitions) {
  away_.insert(partitions.begin(), partitions.end());
  member_.revoke(partitions, false);
}

void fake_poller::lose(const std::vector<topic_partition>& partitions) {
  away_.insert(partitions.begin(), partitions.end());
  if (!revoking()) return member_.revoke(partitions, true);
  member_.disown(partitions);
  lost_meanwhile_.insert(lost_meanwhile_.end(), partitions.begin(), partitions.end());
}

void fake_poller::give_back() {
  away_.clear();
  poll();
}

void fake_poller::start_fetching(const topic_partition& source, core::partition_address owner,
                                 const std::optional<core::progress>& from) {
  const bool skips = from_latest_ && !plan_->reads_whole(source.topic);
  const std::int64_t first = from ? from->next : skips ? cluster_.stable_end(source) : 0;
  const route_options& route = plan_->routes[plan_->route_of(source.topic).value()].options();
  open_.insert({source, {owner, route, {cluster_, source, first}, !from}});
}

void fake_poller::fetch_again(const core::refetch& request) {
  constexpr core::load chunk{1'000, 1 << 20};
  auto found = testing::fetch_again(cluster_, request, chunk, open_.at(request.source).route);
  if (found) plan_->actors.send(request.partition, std::move(*found));
}

void fake_poller::stop_fetching(const topic_partition& source, bool for_good) {
  open_.erase(source);
  if (for_good) known_.erase(source);
}

void fake_poller::assign() {
  for (const auto& [source, stored] : cluster_.partitions) {  // A retry partition is read only beside its source.
    const auto tier = known_.contains(source) ? std::nullopt : plan_->tier_of(source.topic);
    if (tier) cluster_.ensure_topic(tier->source);
  }
  std::vector<topic_partition> added;
  for (const auto& [source, stored] : cluster_.partitions) {
    if (!away_.contains(source) && known_.insert(source).second) added.push_back(source);
  }
  if (added.empty()) return;
  std::erase_if(added, [this](const auto& each) { return !plan_->reads(each) || plan_->tier_of(each.topic); });
  if (!added.empty()) member_.assign(added, scheduler_.now());
  member_.follow(cluster_.partition_counts());
}

void fake_poller::commit(core::commit_order order) {
  member_.keep_own(order);
  core::commit_answered answer{order.commit_id, false, on_commit ? on_commit(order) : ""};
  if (!answer.error.empty()) order.entries.clear();
  if (plan_->tuning.transactions) {
    commit_transactions(std::move(order), answer);
  } else {
    for (const core::commit_entry& each : order.entries) {
      cluster_.commit({each.source, each.next, each.metadata});
      answer.taken.push_back(each.source);
    }
    answer.proves_membership = !answer.taken.empty();
  }
  plan_->actors.send(core::registered::committer, std::move(answer));
}

void fake_poller::commit_transactions(core::commit_order order, core::commit_answered& answer) {
  for (const fake_transaction& each : fake_transaction::split(std::move(order.entries))) {
    if (each.write(cluster_, producer_, answer) && cluster_.commit_transaction(producer_)) each.note_commit(answer);
  }
}

}  // namespace troupe::testing
