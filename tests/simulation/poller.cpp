#include "simulation/poller.hpp"

#include <algorithm>
#include <utility>

#include "simulation/labels.hpp"

namespace troupe::seeded {

using worker = machine::worker;

namespace {

output labelled(output record, const assignment_history& under, std::int64_t offset) {
  std::erase_if(record.headers,
                [](const header& each) { return each.name == assignment_header || each.name == offset_header; });
  record.headers.insert(record.headers.begin(), {{std::string{assignment_header}, std::to_string(under.number)},
                                                 {std::string{offset_header}, std::to_string(offset)}});
  return record;
}

// What the first release makes of a commit: it skips the sections that it does not know.
void read_as_first_release(core::assignment& read) {
  if (!read.committed) return;
  core::progress known = core::from_metadata(*read.committed, read.metadata).state;
  known.parked.reset();
  known.waits.clear();
  read.metadata = core::to_metadata(known);
}

}  // namespace

poller::poller(const surroundings& outside, machine& host, process_history& history, const core::plan_ptr& plan,
               int seat)
    : world_{outside.all},
      broker_{outside.logs},
      group_{outside.members},
      audit_{outside.audit},
      machine_{host},
      history_{history},
      seat_{seat},
      plan_{plan},
      member_{plan, host.actors, *this},
      commits_{outside, host, history, world_.plan.static_members ? std::to_string(seat) : history.name,
               [this] { read_offsets(); }} {
  history_.expelled = [this] { return !group_.has(session_); };
}

void poller::take(core::poller_message message) {
  std::visit([this](auto& each) { on(each); }, static_cast<core::poller_message::variant&>(message));
}

void poller::expect_leave() {
  for (auto& [source, each] : announced_) {
    if (!each.history->leaving_since) each.history->leaving_since = world_.now();
  }
}

void poller::start_fetching(const topic_partition& source, core::partition_address /*owner*/,
                            const std::optional<core::progress>& from) {
  announced_partition& own = announced_.at(source);
  const bool skips = world_.plan.resets_to_latest && own.history->log.tier == 0;
  const std::int64_t reset = skips ? broker_.cluster.stable_end(source) : 0;
  own.fetch.emplace(broker_.cluster, source, from ? from->next : reset);
  look_for_records();
}

void poller::fetch_again(const core::refetch& request) {
  const auto answer = [this, request] {
    const assignment_history& under = *served_.at(request.partition);
    const auto label = [&](std::int64_t offset, output record) { return labelled(std::move(record), under, offset); };
    const core::load most{world_.random.between(1, 40), 1 << 20};
    world_.saw(sight::refetch);
    plan_->actors.send(request.partition,
                       testing::fetch_again(broker_.cluster, request, most, route_of(under), label).value());
  };
  machine_.after(world_.random.between(0ms, 10ms), worker::poller,
                 [=, this] { machine_.when_linked(worker::poller, answer); });
}

void poller::stop_fetching(const topic_partition& source, bool for_good) {
  if (for_good) rewound_.erase(source);
  const auto found = announced_.find(source);
  if (found == announced_.end()) return;
  assignment_history& under = *found->second.history;
  if (revoke_begins_) {
    found->second.fetch.reset();
    if (!under.leaving_since) under.leaving_since = world_.now();
  } else {
    under.now = assignment_history::phase::ended;
    announced_.erase(found);
  }
}

void poller::answer_revoke() {
  machine_.to_brokers([this, who = session_] { group_.release(who); });
}

// A fresh committer takes its own start for proof of membership.
void poller::on(core::join_group request) {
  auditor::membership_proven(history_, world_.now());
  member_.on(request);
  commits_.warm_up();
  if (session_ == 0) join();
  read_offsets();
}

void poller::on(const core::fetch_for& request) {
  if (const auto found = announced_.find(request.source);
      found != announced_.end() && found->second.epoch == request.epoch) {
    found->second.actor = request.partition;
    served_[request.partition] = found->second.history;
    audit_.actor_started(*found->second.history, request.from.value_or(core::progress{}));
  }
  member_.on(request);
}

void poller::on(const core::rewind_partition& request) {
  if (const auto found = announced_.find(request.source);
      found != announced_.end() && found->second.actor == request.partition) {
    world_.trace("{}: rewinds {}", history_.name, found->second.history->log.name);
    world_.saw(sight::rewind);
    rewound_[request.source] = found->second.history;
  }
  member_.on(request);
  read_offsets();
}

void poller::on(const core::load_changed& report) {
  member_.on(report);
  for (auto& [source, each] : announced_) {
    if (each.fetch && each.actor == report.partition)
      each.history->charged = member_.mailboxes().held_by(each.actor.id);
    if (!each.fetch) each.history->charged = {};
  }
  look_for_records();
}

void poller::on(core::release_partitions answer) {
  std::vector<assignment_history*> leaving;
  for (const topic_partition& source : member_.revoking().value_or(std::vector<topic_partition>{})) {
    if (announced_.contains(source)) leaving.push_back(announced_.at(source).history);
  }
  member_.on(answer);
  if (member_.revoking()) return;
  for (assignment_history* each : leaving) audit_.released(*each);
  look_for_records();
}

// A transaction's outputs count as written for its own offsets, since they commit together or not at all.
void poller::on(core::commit_order& order) {
  for (const core::commit_entry& each : order.entries) {
    for (const core::pending_output& made : each.outputs) {
      if (made.kind != core::output_kind::changelog) audit_.record_released(made.record.unpack(), true)();
    }
    if (const auto known = served_.find(each.partition); known != served_.end()) {
      audit_.commit_ordered(*known->second, core::from_metadata(each.next, each.metadata).state);
    }
  }
  member_.keep_own(order);
  commit_sender::request asked{std::move(order), session_, generation_, {}};
  for (const core::commit_entry& each : asked.order.entries) asked.origins[each.source] = served_.at(each.partition);
  commits_.send(std::move(asked));
}

void poller::on(core::leave_group /*unused*/) {
  for (auto& [source, each] : announced_) audit_.released(*each.history);
  member_.lose_all();
  machine_.to_brokers([this, who = std::exchange(session_, 0)] { group_.leave(who); });
}

void poller::on(const group_news& news) {
  if (news.what == group_news::kind::expelled) {
    world_.trace("{}: is told that it was expelled", history_.name);
    if (!announced_.empty()) world_.saw(sight::loss);
    member_.lose_all();
    return join();
  }
  generation_ = news.generation;
  std::vector<topic_partition> partitions;
  for (const std::size_t each : news.partitions) partitions.push_back(broker_.partitions[each].source);
  if (news.what == group_news::kind::revoked) return revoke(partitions);
  auditor::membership_proven(history_, world_.now());
  member_.assign(partitions, world_.now());
  member_.follow(broker_.cluster.partition_counts());
  read_offsets();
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

void poller::revoke(const std::vector<topic_partition>& partitions) {
  world_.trace("{}: is told to give up {}", history_.name, core::to_string(partitions));
  revoke_begins_ = true;
  member_.revoke(partitions, false);
  revoke_begins_ = false;
}

void poller::read_offsets() {
  core::group_member::offset_query query = unread();
  if (query.wanted.empty() || std::exchange(reading_, true)) return;
  machine_.to_brokers([this, query = std::move(query)] {
    std::vector<core::progress> stored;
    for (const core::assignment& each : query.wanted) stored.push_back(log_of(each.source).stored());
    machine_.from_brokers(
        [this, stored, read = testing::read_offsets(broker_.cluster, query)] { announce(read, stored); });
  });
}

// The auditor takes what is stored for the truth, whatever the member makes of the answer.
void poller::announce(core::group_member::offset_answer read, const std::vector<core::progress>& stored) {
  const auto is_unread = [this](const core::assignment& asked) {
    const auto is_it = [&](const core::assignment& each) {
      return each.source == asked.source && each.epoch == asked.epoch;
    };
    return std::ranges::any_of(member_.offsets_to_read([](const topic_partition&) { return false; }).wanted, is_it);
  };
  std::vector<std::size_t> candidates;
  for (std::size_t index = 0; index < stored.size(); ++index) {
    if (is_unread(read.partitions[index])) candidates.push_back(index);
  }
  const bool is_first_release = world_.plan.has_first_release && seat_ == 0;
  if (is_first_release) std::ranges::for_each(read.partitions, read_as_first_release);
  member_.announce(read);
  for (const std::size_t index : candidates) {
    const core::assignment& each = read.partitions[index];
    if (is_unread(each)) continue;
    assignment_history& under = audit_.assigned(history_, log_of(each.source), stored[index]);
    if (is_first_release) under.inherited.waits.clear();
    if (const auto last = rewound_.extract(each.source)) under.before_rewind = last.mapped();
    announced_.insert({each.source, {each.epoch, &under}});
  }
  if (!read.is_stable) world_.saw(sight::pending_offsets);
  machine_.after(read.is_stable ? 0ms : 50ms, worker::poller, [this] {
    reading_ = false;
    read_offsets();
  });
}

void poller::look_for_records() {
  const auto has_news = [](const auto& entry) { return entry.second.has_news(); };
  if (std::ranges::none_of(announced_, has_news) || std::exchange(fetch_due_, true)) return;
  machine_.after(world_.random.between(0ms, 3ms), worker::poller,
                 [this] { machine_.when_linked(worker::poller, [this] { fetch(); }); });
}

void poller::fetch() {
  fetch_due_ = false;
  bool delivered = false;
  for (auto& [source, each] : announced_) {
    if (!each.has_news()) continue;
    const core::load credit = member_.credit_for(each.actor);
    if (credit == core::load{}) continue;
    deliver(each, {std::min<std::int64_t>(credit.records, world_.random.between(1, 40)), credit.bytes});
    delivered = true;
  }
  if (delivered) look_for_records();
}

void poller::deliver(announced_partition& to, const core::load& credit) {
  assignment_history& under = *to.history;
  std::vector<assignment_history*> sharers;
  for (const auto& [source, each] : announced_) {
    if (each.fetch && each.history->log.route == under.log.route) sharers.push_back(each.history);
  }
  const auto label = [&](std::int64_t offset, output record) {
    audit_.fetched(under, under.log.records.at(offset), sharers);
    return labelled(std::move(record), under, offset);
  };
  core::records_fetched fetched = to.fetch.value().next(credit, route_of(under), label);
  under.position = fetched.next;
  member_.deliver(to.actor, std::move(fetched));
  under.charged = member_.mailboxes().held_by(to.actor.id);
}

const route_options& poller::route_of(const assignment_history& under) const {
  return plan_->routes[under.log.route].options();
}

core::group_member::offset_query poller::unread() const {
  return member_.offsets_to_read([this](const topic_partition& source) { return commits_.holds(source); });
}

const partition_log& poller::log_of(const topic_partition& source) const {
  return broker_.partitions.at(broker_.index_of(source));
}

}  // namespace troupe::seeded
