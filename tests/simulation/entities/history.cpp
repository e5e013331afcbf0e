#include "simulation/entities/history.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "simulation/entities/member.hpp"
#include "simulation/entities/model.hpp"

namespace troupe::seeded::entities {
namespace {

constexpr int ids = 4;
constexpr auto time_to_recover = 2min;

class history {
 public:
  history(const run_request& asked, counts& seen) : all_{asked, seen} {
    dice& random = all_.random;
    all_.tuning.transactions = true;
    all_.tuning.commit_interval = 100ms;
    all_.tuning.drain_timeout = 500ms;
    all_.tuning.quarantine_kills = 0;  // No message here kills its process.
    if (random.one_in(3)) {
      all_.saw("a budget of one record for each partition");
      all_.tuning.budget_records = 1;
      all_.tuning.budget_bytes = 65'536;  // The least that a user may set.
    }
    all_.options.concurrency = random.between(1, 4);
    all_.options.mailbox_partitions = random.between(1, 3);
    all_.options.retry = {.attempts = 1'000, .backoff = {10ms, 200ms}};
    all_.options.on_unavailable = on_unavailable::back_off_lane;
    all_.options.expire_after = random.one_in(2) ? 24h : 0h;
    for (const char* topic : source_topics) all_.cluster.create_topic(topic, random.between(1, 3));
    all_.cluster.on_record = [this](std::int64_t /*offset*/, const output& record) { model_.committed(record); };
  }

  std::optional<violation> run() {
    const milliseconds storm = all_.random.between(2s, 8s);
    seats_.resize(static_cast<std::size_t>(all_.random.between(1, 3)));
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) start(seat);
    for (int count = all_.random.between(10, 80); count > 0; --count) {
      all_.after(all_.random.between(0ms, storm), [this] { produce(); });
      all_.after(all_.random.between(0ms, storm), [this] { query(); });
    }
    for (int count = all_.random.between(0, 6); count > 0; --count) {
      all_.after(all_.random.between(0ms, storm), [this] { strike(); });
    }
    run_until(all_.now + storm + 1ms, [] { return false; });
    all_.stormy = false;
    if (!run_until(all_.now + time_to_recover, [this] { return model_.outstanding().empty(); })) {
      all_.fail("Progress", model_.outstanding());
    }
    // Whatever would come twice has time to.
    run_until(all_.now + 2s, [] { return false; });
    if (!run_until(all_.now + time_to_recover, [this] { return census() == model_.census(); })) {
      all_.fail("Counts", fmt::format("the members count {} entities and {} timers", census().first, census().second));
    }
    return all_.broken;
  }

 private:
  bool run_until(core::time_point limit, const std::function<bool()>& done) {
    while (!all_.broken && !done()) {
      while (!all_.agenda.empty() && all_.agenda.begin()->first <= all_.now) {
        all_.agenda.extract(all_.agenda.begin()).mapped()();
      }
      for (bool is_busy = true; std::exchange(is_busy, false);) {
        for (member* each : seats_) is_busy = each->run() || is_busy;
        is_busy = assign() || is_busy;
      }
      core::time_point next = all_.agenda.empty() ? limit : std::min(limit, all_.agenda.begin()->first);
      for (const member* each : seats_) next = std::min(next, each->next_wake());
      if (all_.now >= limit) return false;
      all_.now = std::max(next, all_.now + 1ms);
    }
    return true;
  }

  void start(std::size_t seat) {
    seats_[seat] = &members_.emplace_back(all_, disks_.at(seat), fmt::format("member {}", members_.size()));
  }

  bool assign() {
    bool has_assigned = false;
    for (const auto& [source, log] : all_.cluster.partitions) {
      if (all_.owners.contains(source)) continue;
      const bool is_read =
          std::ranges::count(source_topics, source.topic) > 0 || (source.topic.ends_with("-mailbox-for-group"));
      member* chosen = is_read ? all_.random.pick(seats_) : nullptr;
      if (chosen == nullptr || !chosen->is_available()) continue;
      chosen->assign(source);
      has_assigned = true;
    }
    return has_assigned;
  }

  void produce() {
    constexpr std::array deeds{deed::nothing,   deed::set_timer,    deed::set_timer, deed::set_timer,
                               deed::set_timer, deed::cancel_timer, deed::pass_on,   deed::pass_on,
                               deed::erase,     deed::be_rejected};
    constexpr std::array waits{-500, 0, 30, 300, 1'000, 3'000, 36'000'000};
    dice& random = all_.random;
    const errand message{++serial_,          random.between(0, ids - 1), random.pick(deeds), random.between(0, 1),
                         random.pick(waits), random.between(0, 4)};
    const std::string topic = random.pick(source_topics);
    const std::string key = std::to_string(random.between(0, 5));
    model_.produced(topic, key, message);
    all_.cluster.append({topic, key, message.text()});
  }

  void query() {
    const member& asked = *all_.random.pick(seats_);
    const int type = all_.random.between(0, 1);
    const std::string id = std::to_string(all_.random.between(0, ids - 1));
    model_.check_query(fmt::format("{}/{}", type_names.at(static_cast<std::size_t>(type)), id), asked.query(type, id));
  }

  void strike() {
    const std::size_t seat = all_.random.below(seats_.size());
    member& victim = *seats_[seat];
    if (!victim.is_available()) return;
    const int kind = all_.random.between(0, 4);
    if (kind == 0) return victim.freeze(all_.random.between(100ms, 4s));
    if (kind == 1) return revoke_one_of(victim);
    if (kind == 2) return replace(seat, all_.random.between(0ms, 1s));
    if (kind == 3) {
      all_.saw("a wiped disk");
      replace(seat, 0ms);
      return disks_.at(seat).partitions.clear();
    }
    all_.saw("a group that is down for longer than its timers");
    for (std::size_t each = 0; each < seats_.size(); ++each) replace(each, 5s);
  }

  void revoke_one_of(member& owner) {
    std::vector<topic_partition> own;
    for (const auto& [source, session] : all_.owners) {
      if (session == owner.session()) own.push_back(source);
    }
    if (own.empty()) return;
    all_.saw("a revoke");
    owner.revoke(all_.random.pick(own));
  }

  void replace(std::size_t seat, core::duration wait) {
    if (seats_[seat]->is_dead()) return;
    seats_[seat]->kill();
    all_.after(wait, [this, seat] { start(seat); });
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> census() const {
    std::pair<std::int64_t, std::int64_t> sum;
    for (const member* each : seats_) {
      for (const auto& [actor, shown] : each->published) {
        sum.first += shown.entities;
        sum.second += shown.timers;
      }
    }
    return sum;
  }

  stage all_;
  model model_{all_};
  std::array<testing::fake_disk, 3> disks_;
  std::list<member> members_;
  std::vector<member*> seats_;
  std::int64_t serial_ = 0;
};

}  // namespace

counts situations() {
  counts all;
  for (const char* each :
       {"a budget of one record for each partition", "a dead letter", "a failed call",
        "a group that is down for longer than its timers", "a member that goes on after it was dropped", "a reply",
        "a revoke", "a tell", "a timer in time", "a timer that is ended after it fell due",
        "a timer that is ended in time", "a timer that is seconds late", "a wiped disk", "an aborted transaction"}) {
    all[each] = 0;
  }
  return all;
}

std::optional<violation> run_seed(const run_request& asked, counts& seen) { return history{asked, seen}.run(); }

}  // namespace troupe::seeded::entities
