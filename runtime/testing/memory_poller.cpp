#include "testing/memory_poller.hpp"

#include <algorithm>

namespace troupe::testing {
namespace {

core::nullable_bytes view(const std::optional<std::string>& bytes) { return bytes; }

}  // namespace

memory_poller::memory_poller(memory_broker& broker, const std::set<std::string>& refused_topics, core::plan_ptr plan,
                             virtual_scheduler& scheduler)
    : broker_{broker},
      refused_topics_{refused_topics},
      plan_{std::move(plan)},
      scheduler_{scheduler},
      actors_{scheduler.message_sender()},
      budget_{plan_->tuning, plan_->routes.size()} {}

void memory_poller::take(core::poller_message message) {
  const auto join_or_leave = [this](bool joins) {
    member_ = joins;
    revoking_.reset();
    drop(assigned());
  };
  const auto open = [this](const core::fetch_for& request) {
    const auto found = lines_.find(request.source);
    if (found == lines_.end() || found->second.epoch != request.epoch) return;
    found->second.actor = request.partition;
    if (request.from) found->second.next = request.from->next;
    budget_.open(request.partition.id, found->second.route, request.head_only);
    if (const std::int64_t end = broker_.partitions.at(request.source).end; found->second.next == end) {
      actors_.send(request.partition, core::records_fetched{nullptr, end, budget_.share(request.partition.id), true});
    }
  };
  const auto release = [this](core::release_partitions answer) {
    if (revoking_ && revoking_->revoke_id == answer.revoke_id) drop(std::exchange(revoking_, std::nullopt)->partitions);
  };
  const auto rewind = [this](const core::rewind_partition& request) {
    const auto found = lines_.find(request.source);
    if (found != lines_.end() && found->second.actor == request.partition) drop({request.source});
  };
  std::visit(
      core::overloaded{[&](core::join_group) { join_or_leave(true); }, [&](core::leave_group) { join_or_leave(false); },
                       open, release, rewind,
                       [this](const core::load_changed& report) { budget_.charge(report.partition.id, report.change); },
                       [this](core::commit_order& order) { commit(std::move(order)); }},
      static_cast<core::poller_message::variant&>(message));
  poll();
}

void memory_poller::poll() {
  if (!member_ || revoking_) return;
  assign();
  for (auto& [source, each] : lines_) {
    if (each.actor) deliver(source, each);
  }
}

void memory_poller::revoke(std::vector<topic_partition> partitions) {
  away_.insert(partitions.begin(), partitions.end());
  revoking_ = {std::move(partitions), ++epochs_};
  actors_.send(core::registered::coordinator, *revoking_);
}

void memory_poller::lose(std::vector<topic_partition> partitions) {
  away_.insert(partitions.begin(), partitions.end());
  drop(partitions);
  actors_.send(core::registered::coordinator, core::partitions_lost{std::move(partitions)});
}

void memory_poller::give_back() {
  away_.clear();
  poll();
}

std::vector<topic_partition> memory_poller::assigned() const {
  std::vector<topic_partition> all;
  for (const auto& [source, each] : lines_) all.push_back(source);
  return all;
}

void memory_poller::commit(core::commit_order order) {
  std::erase_if(order.entries, [this](const core::commit_entry& each) {
    return !lines_.contains(each.source) || lines_.at(each.source).actor != each.partition;
  });
  const std::string error = on_commit ? on_commit(order) : "";
  if (!error.empty()) order.entries.clear();
  core::commit_answered answer{order.commit_id, false, error};
  const auto suspects = std::ranges::stable_partition(order.entries, std::not_fn(&core::commit_entry::may_fail_others));
  transact({order.entries.begin(), suspects.begin()}, answer);
  for (core::commit_entry& each : suspects) transact({&each, 1}, answer);
  answer.proves_membership = !answer.taken.empty();
  actors_.send(core::registered::committer, std::move(answer));
}

// All or nothing. Without transactions, no entry has outputs.
void memory_poller::transact(std::span<core::commit_entry> entries, core::commit_answered& answer) {
  bool refused = false;
  for (const core::commit_entry& entry : entries) {
    for (std::size_t index = 0; index < entry.outputs.size(); ++index) {
      const auto& [origin, record, kind] = entry.outputs[index];
      const bool invalid = broker_.finds_invalid(record);
      const std::int32_t partitions = kind == core::output_kind::emitted
                                          ? broker_.ensure_topic(record.topic)
                                          : broker_.ensure_topic_like(record.topic, entry.source.topic);
      const bool misplaced = kind == core::output_kind::emitted && record.partition >= partitions;
      if (!invalid && !misplaced && !refused_topics_.contains(record.topic)) continue;
      answer.error = "the broker refuses a record for " + record.topic;
      core::transaction_ended& end = answer.transactions[entry.source];
      end.error = answer.error;
      end.own_fault = true;
      if (invalid) end.unwritable.push_back({index, origin.offset, {core::invalid_output_type, answer.error}});
      refused = true;
    }
  }
  if (refused) return;
  for (const core::commit_entry& each : entries) store(each, answer);
}

void memory_poller::store(const core::commit_entry& entry, core::commit_answered& answer) {
  core::transaction_ended& end = answer.transactions[entry.source];
  for (auto [origin, record, kind] : entry.outputs) {
    if (record.partition >= broker_.ensure_topic(record.topic)) record.partition.reset();
    broker_.append(record);
    if (kind == core::output_kind::changelog)
      end.changelog_end = broker_.partitions.at({record.topic, entry.source.partition}).end;
  }
  answer.taken.push_back(entry.source);
  memory_broker::log& stored = broker_.partitions.at(entry.source);
  stored.committed = entry.next;
  stored.metadata = entry.metadata;
}

void memory_poller::assign() {
  core::partitions_assigned news;
  for (const auto& [source, stored] : broker_.partitions) {
    if (lines_.contains(source) || away_.contains(source)) continue;
    const std::optional<std::size_t> route = plan_->route_of(source.topic);
    if (!route) continue;
    lines_.insert({source, {*route, ++epochs_, stored.committed.value_or(-1)}});
    news.partitions.push_back({source, *route, stored.committed, stored.metadata, epochs_, stored.id});
  }
  if (news.partitions.empty()) return;
  actors_.send(core::registered::committer, core::membership_proven{scheduler_.now()});
  actors_.send(core::registered::coordinator, std::move(news));
}

void memory_poller::deliver(const topic_partition& source, line& to) {
  const memory_broker::log& stored = broker_.partitions.at(source);
  for (core::load credit; to.next < stored.end && (credit = budget_.credit(to.actor.id)) != core::load{};) {
    core::chunk_builder builder;
    auto next = stored.records.lower_bound(to.next);
    for (; next != stored.records.end() && builder.cost().below(credit) && !builder.full(); ++next) {
      const output& record = next->second;
      builder.add(next->first, record.timestamp.value_or(timestamp{}).time_since_epoch().count(),
                  detail::timestamp_type::create_time, view(record.key), view(record.value));
      for (const header& each : record.headers) builder.add_header(each.name, view(each.value));
    }
    to.next = next == stored.records.end() ? stored.end : next->first;
    const auto records =
        builder.finish(std::make_shared<const topic_partition>(source), &plan_->routes[to.route].options());
    budget_.charge(to.actor.id, records->cost);
    actors_.send(to.actor, core::records_fetched{records, to.next, budget_.share(to.actor.id), to.next == stored.end});
  }
}

void memory_poller::drop(const std::vector<topic_partition>& partitions) {
  for (const topic_partition& source : partitions) {
    if (const auto gone = lines_.extract(source)) budget_.close(gone.mapped().actor.id);
  }
}

}  // namespace troupe::testing
