#include "simulation/poller.hpp"

#include <algorithm>
#include <utility>

#include "actors/committer/messages.hpp"
#include "actors/coordinator/messages.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

using worker = machine::worker;

poller::poller(const surroundings& outside, machine& host, process_history& history, int seat)
    : world_{outside.all},
      broker_{outside.logs},
      group_{outside.members},
      audit_{outside.audit},
      machine_{host},
      history_{history},
      seat_{seat},
      budget_{world_.plan.tuning, world_.plan.routes.size()} {
  history_.expelled = [this] { return !group_.has(session_); };
}

void poller::take(core::poller_message message) {
  std::visit([this](const auto& each) { on(each); }, static_cast<core::poller_message::variant&>(message));
}

void poller::expect_leave() {
  for (auto& [partition, each] : lines_) {
    if (each.history != nullptr && !each.history->leaving_since) each.history->leaving_since = world_.now();
  }
}

// A fresh committer takes its own start for proof of membership.
void poller::on(core::join_group /*unused*/) {
  auditor::membership_proven(history_, world_.now());
  release();
  for (auto& [partition, each] : lines_) read_offsets(partition);
  if (session_ == 0) join();
}

void poller::on(const core::fetch_for& request) {
  const std::size_t partition = broker_.index_of(request.source);
  const auto found = lines_.find(partition);
  if (found == lines_.end() || found->second.epoch != request.epoch) return;
  line& own = found->second;
  own.actor = request.partition;
  served_[own.actor] = own.history;
  if (own.now != phase::announced) return;
  own.now = phase::open;
  budget_.open(own.actor.id, broker_.partitions[partition].route, request.head_only);
  look_for_records();
}

void poller::on(const core::load_changed& report) {
  budget_.charge(report.partition.id, report.change);
  for (auto& [partition, each] : lines_) {
    if (each.actor == report.partition) each.history->charged = budget_.held_by(each.actor.id);
  }
  look_for_records();
}

void poller::on(core::release_partitions answer) {
  if (answer.revoke_id != revokes_) return;
  for (const std::size_t partition : revoking_) {
    if (assignment_history* leaving = lines_.at(partition).history) audit_.released(*leaving);
  }
  release();
}

void poller::on(const core::commit_order& order) {
  std::vector<stored_offset> offsets;
  for (const core::commit_entry& each : order.entries) {
    if (const auto known = served_.find(each.partition); known != served_.end()) {
      audit_.commit_ordered(*known->second, core::from_metadata(each.next, each.metadata).state);
    }
    const auto own = lines_.find(broker_.index_of(each.source));
    if (own != lines_.end() && own->second.actor == each.partition) {
      offsets.push_back({own->first, each.next, each.metadata, own->second.history->number});
    }
  }
  if (!offsets.empty() && !committing_) return send_commit(order.commit_id, std::move(offsets));
  const char* error = offsets.empty() ? "" : "an earlier commit has no answer yet";
  machine_.actors.send(core::registered::committer, core::commit_answered{order.commit_id, false, error});
}

void poller::on(core::leave_group /*unused*/) {
  for (auto& [partition, each] : lines_) {
    if (each.history != nullptr) audit_.released(*each.history);
    close(each);
  }
  lines_.clear();
  revoking_.clear();
  machine_.to_brokers([this, who = std::exchange(session_, 0)] { group_.leave(who); });
}

void poller::on(const group_news& news) {
  if (news.what == group_news::kind::expelled) {
    lose_all();
    return join();
  }
  if (news.what == group_news::kind::assigned) {
    generation_ = news.generation;
    auditor::membership_proven(history_, world_.now());
    machine_.actors.send(core::registered::committer, core::membership_proven{world_.now()});
    for (const std::size_t partition : news.partitions) read_offsets(partition);
    return;
  }
  revoking_ = news.partitions;
  world_.trace("{}: is told to give up {}", history_.name, core::to_string(names_of(revoking_)));
  for (const std::size_t partition : revoking_) {
    line& own = lines_.at(partition);
    own.now = phase::leaving;
    if (own.history != nullptr && !own.history->leaving_since) own.history->leaving_since = world_.now();
  }
  machine_.actors.send(core::registered::coordinator, core::partitions_revoked{names_of(revoking_), ++revokes_});
}

void poller::join() {
  session_ = group_.fresh_id();
  const auto tell = [this, who = session_](const group_news& news) {
    machine_.from_brokers([this, who, news] {
      if (who == session_) on(news);
    });
  };
  const auto heartbeats = [this] { return machine_.runs() && machine_.linked(); };
  machine_.to_brokers([=, this, who = session_] { group_.join(who, {history_.name, seat_, heartbeats, tell}); });
}

void poller::lose_all() {
  world_.trace("{}: is told that it was expelled", history_.name);
  std::vector<std::size_t> lost;
  for (auto& [partition, each] : lines_) {
    world_.saw(sight::loss);
    close(each);
    lost.push_back(partition);
  }
  lines_.clear();
  revoking_.clear();
  machine_.actors.send(core::registered::coordinator, core::partitions_lost{names_of(lost)});
}

void poller::release() {
  if (revoking_.empty()) return;
  for (const std::size_t partition : std::exchange(revoking_, {})) close(lines_.extract(partition).mapped());
  machine_.to_brokers([this, who = session_] { group_.release(who); });
  look_for_records();
}

void poller::read_offsets(std::size_t partition) {
  close(lines_[partition]);
  const auto announce = [this, partition](const core::assignment& read, const core::progress& inherited) {
    const auto found = lines_.find(partition);
    if (found == lines_.end() || found->second.epoch != read.epoch || found->second.now != phase::unread) return;
    found->second.now = phase::announced;
    found->second.history = &audit_.assigned(history_, broker_.partitions[partition], inherited);
    found->second.history->position = inherited.next;
    machine_.actors.send(core::registered::coordinator, core::partitions_assigned{{read}});
  };
  machine_.to_brokers([this, announce, &log = broker_.partitions[partition], epoch = lines_[partition].epoch] {
    const core::assignment read{log.source, log.route, log.committed, log.metadata, epoch};
    machine_.from_brokers([announce, read, inherited = log.stored()] { announce(read, inherited); });
  });
}

void poller::close(line& which) {
  budget_.close(which.actor.id);
  if (which.history != nullptr) which.history->now = assignment_history::phase::ended;
  which = {.epoch = ++epochs_};
}

void poller::send_commit(core::actor_id commit_id, std::vector<stored_offset> offsets) {
  committing_ = {commit_id, world_.now()};
  for (const stored_offset& each : offsets)
    committing_->partitions.push_back(broker_.partitions[each.partition].source);
  machine_.to_brokers([this, commit_id, who = session_, generation = generation_, offsets = std::move(offsets)] {
    std::string error = group_.commit(who, generation, offsets);
    if (error.empty()) {
      for (const stored_offset& each : offsets) audit_.commit_stored(audit_.assignment(each.assignment));
    }
    if (error.empty() && world_.strikes(fault::failed_commit, 10)) {
      world_.saw(sight::lost_answer);
      error = "the connection closed before the answer";
    }
    machine_.from_brokers([this, commit_id, error] { end_commit(commit_id, error); });
  });
  // The request may still be stored after this.
  machine_.after(2 * world_.plan.session_timeout, worker::poller,
                 [this, commit_id] { end_commit(commit_id, "timed out"); });
}

void poller::end_commit(core::actor_id commit_id, const std::string& error) {
  if (!committing_ || committing_->commit_id != commit_id) return;
  core::commit_answered answer{commit_id, error.empty(), error};
  if (error.empty()) {
    auditor::membership_proven(history_, committing_->sent);
    answer.taken = std::move(committing_->partitions);
  }
  committing_.reset();
  machine_.actors.send(core::registered::committer, std::move(answer));
}

void poller::look_for_records() {
  const auto has_news = [](const auto& entry) { return entry.second.has_news(); };
  if (std::ranges::none_of(lines_, has_news) || std::exchange(fetch_due_, true)) return;
  machine_.after(world_.random.between(0ms, 3ms), worker::poller,
                 [this] { machine_.when_linked(worker::poller, [this] { fetch(); }); });
}

void poller::fetch() {
  fetch_due_ = false;
  if (!revoking_.empty()) return;  // As in librdkafka, nothing is fetched during a revoke.
  bool delivered = false;
  for (auto& [partition, each] : lines_) {
    if (!each.has_news()) continue;
    const core::load credit = budget_.credit(each.actor.id);
    if (credit == core::load{}) continue;
    deliver(each, {std::min<std::int64_t>(credit.records, world_.random.between(1, 40)), credit.bytes});
    delivered = true;
  }
  if (delivered) look_for_records();
}

void poller::deliver(line& to, const core::load& credit) {
  assignment_history& under = *to.history;
  const partition_log& log = under.log;
  const auto sharers = static_cast<std::size_t>(std::ranges::count_if(lines_, [&](const auto& entry) {
    return entry.second.now == phase::open && entry.second.history->log.route == log.route;
  }));

  core::chunk_builder builder;
  auto next = std::ranges::lower_bound(log.records, under.position, {}, &input::offset);
  for (; next != log.records.end() && builder.cost().below(credit); ++next) {
    if (next->compacted) continue;
    audit_.fetched(under, *next, sharers);
    const std::string key = std::to_string(next->key.value_or(0));
    const auto written = std::chrono::floor<milliseconds>(machine_.scheduler.wall_time().time_since_epoch());
    builder.add(next->offset, written.count(), detail::timestamp_type::create_time,
                next->key ? core::nullable_bytes{key} : std::nullopt, std::string(next->size, 'x'));
    builder.add_header(assignment_header, std::to_string(under.number));
    builder.add_header(offset_header, std::to_string(next->offset));
    for (const header& each : next->envelope) builder.add_header(each.name, each.value);
  }
  under.position = next == log.records.end() ? log.end : next->offset;

  std::shared_ptr<const core::chunk> records;
  if (!builder.empty()) {
    records = with_numbered_lanes(*builder.finish(std::make_shared<const topic_partition>(log.source), &under.route));
    budget_.charge(to.actor.id, records->cost);
    under.charged = budget_.held_by(to.actor.id);
  }
  to.has_fetched = true;
  const bool at_end = under.position == log.end;
  machine_.actors.send(to.actor, core::records_fetched{records, under.position, budget_.share(to.actor.id), at_end});
}

// Lanes are hashes that differ in each run of the program, and their order decides ties. A seed must repeat exactly.
std::shared_ptr<const core::chunk> poller::with_numbered_lanes(const core::chunk& hashed) {
  core::chunk_builder builder;
  for (core::record_data each : hashed.records) {
    each.lane = lane_numbers_.try_emplace(each.lane, lane_numbers_.size()).first->second;
    builder.add_copy(each);
  }
  return builder.finish(hashed.source, nullptr);
}

std::vector<topic_partition> poller::names_of(const std::vector<std::size_t>& partitions) const {
  std::vector<topic_partition> names;
  for (const std::size_t each : partitions) names.push_back(broker_.partitions[each].source);
  return names;
}

}  // namespace troupe::seeded
