#include "simulation/entities/member.hpp"

#include <algorithm>

#include "actors/director/messages.hpp"
#include "actors/handler/messages.hpp"
#include "core/entity/query.hpp"
#include "testing/cluster/fake_changelogs.hpp"
#include "testing/cluster/fake_entity_topics.hpp"

namespace troupe::seeded::entities {
namespace {

constexpr auto session_timeout = 1'500ms;
constexpr auto transaction_timeout = 2'500ms;

}  // namespace

member::member(stage& all, testing::fake_disk& disk, std::string name)
    : supervision_tree{"app", one_for_one({.restarts = 3})},
      query{declare(*this, all, disk.backend(state_home::changelog))},
      all_{all},
      name_{std::move(name)} {
  scheduler_.wake_at(all_.now);
  scheduler_.open_port(core::ports::poller.id,
                       [this](const core::message& mail) { take(std::move(mail.as<core::poller_message>())); });
  scheduler_.open_port(core::ports::monitor.id,
                       [this](const core::message& mail) { observe(mail.as<core::monitor_message>()); });
  scheduler_.open_port(core::ports::threads.id, [this](const core::message& mail) {
    later([this, work = std::move(mail.as<core::job>())] {
      const auto done = std::make_shared<core::job_done>(core::job_done{work.work(), 20us});
      later([this, to = work.reply_to, done] { plan_->actors.send(to, std::move(*done)); });
    });
  });
  all_.trace(name_ + " starts");
  scheduler_.start(core::registered::director.id, core::make_director(plan_));
}

core::plan_ptr member::make_plan() {
  const auto plan = std::make_shared<core::consumer_plan>(core::consumer_plan{
      "group", all_.tuning, [this](const core::log_line& line) { all_.trace(name_ + " logs: " + line.text); }});
  if (const auto mistakes = core::make_plan(*this, *plan); !mistakes.empty()) throw std::logic_error{mistakes.front()};
  plan->actors = scheduler_.message_sender();
  plan->clock = scheduler_.clock();
  plan->changelogs = std::make_shared<testing::fake_changelogs>(all_.cluster);
  plan->entities = std::make_shared<testing::fake_entity_topics>(all_.cluster);
  core::allow_queries(plan);
  return plan;
}

void member::later(std::function<void()> action) {
  const milliseconds wait = all_.strikes(25) ? all_.random.between(0ms, 300ms) : all_.random.between(0ms, 3ms);
  scheduler_.schedule(all_.now + wait, std::move(action));
}

bool member::run() {
  if (!runs()) return false;
  scheduler_.wake_at(all_.now);
  const bool has_work = poll() || scheduler_.has_mail();
  while (scheduler_.has_mail()) scheduler_.serve_one();
  return has_work;
}

core::time_point member::next_wake() const {
  if (is_dead_) return core::never;
  return std::max(frozen_until_, scheduler_.next_wake());
}

void member::kill() {
  all_.trace(name_ + " is killed");
  is_dead_ = true;
  scheduler_.clear();
  published.clear();
  all_.after(session_timeout, [this] { leave_group(); });
}

void member::freeze(core::duration time) {
  all_.trace(name_ + " is frozen");
  frozen_until_ = all_.now + time;
  if (time < session_timeout) return;
  all_.after(session_timeout, [this] { leave_group(); });
  scheduler_.schedule(frozen_until_ + all_.random.between(0ms, 1s), [this] {
    all_.saw("a member that goes on after it was dropped");
    session_ = ++all_.sessions;
    is_expelled_ = false;
    group_.lose_all();
  });
}

void member::leave_group() {
  is_expelled_ = true;
  std::erase_if(all_.owners, [this](const auto& each) { return each.second == session_; });
}

void member::assign(const topic_partition& source) {
  all_.owners[source] = session_;
  group_.assign({&source, 1}, all_.now);
}

void member::revoke(const topic_partition& source) { group_.revoke({&source, 1}, false); }

void member::start_fetching(const topic_partition& source, core::partition_address owner,
                            const std::optional<core::progress>& from) {
  open_.insert({source, {owner, {all_.cluster, source, from ? from->next : 0}, all_.now}});
}

void member::fetch_again(const core::refetch& request) {
  later([this, request] {
    const route_options& route = plan_->routes[plan_->route_of(request.source.topic).value()].options();
    const core::load most{all_.random.between(1, 40), 1 << 20};
    plan_->actors.send(request.partition, testing::fetch_again(all_.cluster, request, most, route).value());
  });
}

void member::stop_fetching(const topic_partition& source, bool for_good) {
  open_.erase(source);
  const auto owner = all_.owners.find(source);
  if (for_good && owner != all_.owners.end() && owner->second == session_) all_.owners.erase(owner);
}

void member::take(core::poller_message message) {
  std::visit(core::overloaded{[this](core::join_group request) {
                                has_joined_ = true;
                                group_.on(request);
                              },
                              [](core::leave_group /*unused*/) {}, [](core::retention_wanted& /*unused*/) {},
                              [this](core::commit_order& order) { commit(std::move(order)); },
                              [this](auto& other) { group_.on(other); }},
             static_cast<core::poller_message::variant&>(message));
}

void member::observe(const core::monitor_message& message) {
  if (const auto* line = std::get_if<core::log_line>(&message)) {
    all_.trace(name_ + " logs: " + line->text);
    if (line->text.find("a fault in Troupe") != std::string::npos) all_.fail("Progress", line->text);
  } else if (const auto* end = std::get_if<core::consumer_ended>(&message)) {
    all_.fail("Progress", name_ + " ends: " + end->failure.value_or(""));
  } else if (const auto* news = std::get_if<core::partition_published>(std::get_if<core::status_update>(&message))) {
    published.erase(news->partition);
    if (news->state) published[news->partition] = *news->state;
  }
}

// A source's fetch may stand still for seconds, which is when a timer could overtake it.
bool member::poll() {
  group_.announce(testing::read_offsets(
      all_.cluster, group_.offsets_to_read([this](const topic_partition& /*any*/) { return is_committing_; })));
  bool has_delivered = false;
  for (auto& [source, each] : open_) {
    if (all_.now < each.not_before || !each.fetch.has_news()) continue;
    if (all_.strikes(15)) each.not_before = all_.now + all_.random.between(0ms, 2s);
    const core::load credit = all_.now < each.not_before ? core::load{} : group_.credit_for(each.owner);
    if (credit == core::load{}) continue;
    core::records_fetched fetched =
        each.fetch.next(credit, plan_->routes[plan_->route_of(source.topic).value()].options());
    group_.deliver(each.owner, std::move(fetched));
    has_delivered = true;
  }
  return has_delivered;
}

void member::commit(core::commit_order order) {
  group_.keep_own(order);
  is_committing_ = true;
  send(testing::fake_transaction::split(std::move(order.entries)), {order.commit_id, false}, session_);
}

// The brokers check the member when they take its offsets, and not again when its transaction ends.
// NOLINTNEXTLINE(misc-no-recursion): each call comes from the agenda.
void member::send(std::vector<testing::fake_transaction> rest, core::commit_answered answer, std::uint64_t session) {
  if (rest.empty()) {
    is_committing_ = false;
    return plan_->actors.send(core::registered::committer, std::move(answer));
  }
  later([=, this]() mutable {
    const testing::fake_transaction next = std::move(rest.back());
    rest.pop_back();
    if (all_.cluster.is_fenced(producer_)) producer_ = all_.cluster.init_transactions(name_);
    const auto is_own = [&](const core::commit_entry& each) {
      return all_.owners.contains(each.source) && all_.owners.at(each.source) == session;
    };
    const bool is_member = std::ranges::all_of(next.entries, is_own) && next.write(all_.cluster, producer_, answer);
    const auto is_open = std::make_shared<bool>(is_member);
    all_.after(transaction_timeout, [this, is_open] {
      if (*is_open) std::ignore = all_.cluster.init_transactions(name_);
    });
    later([=, this]() mutable {
      *is_open = false;
      if (is_member && !all_.strikes(40) && all_.cluster.commit_transaction(producer_)) {
        next.note_commit(answer);
      } else {
        all_.saw("an aborted transaction");
        all_.cluster.abort_transaction(producer_);
        next.note_failure("it was aborted", answer);
      }
      send(std::move(rest), std::move(answer), session);
    });
  });
}

}  // namespace troupe::seeded::entities
