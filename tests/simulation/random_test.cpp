// Seeded runs with every kind of fault, checked after each commit and at the end.
#include <fmt/format.h>

#include <map>
#include <random>

#include "core/progress.hpp"
#include "simulation/rig.hpp"
#include "support/kafka_address.hpp"

namespace troupe::test {
namespace {

constexpr int record_count = 300;

std::uint64_t seeds() { return std::stoul(environment_or("TEST_SEEDS", "60")); }

// Each record's value is its number. The handler emits it to `out` and sends it to a sink.
class simulation {
 public:
  // In a gentle run nothing is killed, lost or slow, so nothing may be repeated.
  simulation(std::uint64_t seed, bool gentle) : random_{seed}, gentle_{gentle}, app_{generous, seed} {
    app_.tuning.budget_records = 10 + below(200);
    app_.tuning.budget_bytes = 10'000 + below(200'000);
    app_.tuning.commit_interval = 50ms;
    app_.write_latency = [this](const output&) { return 1ms * below(30); };
    app_.thread_latency = [this] { return 1ms * (below(8) == 0 ? below(30) : 0); };
    app_.broker.create_topic("in", 3);
    for (int number = 0; number < record_count; ++number) {
      app_.broker.append({.topic = "in", .key = std::to_string(below(12)), .value = std::to_string(number)});
      if (below(10) == 0) app_.in().end += 2;
    }
    declare();
    app_.poller().on_commit = [this](const core::commit_order& order) { return check_commit(order); };
  }

  void run() {
    for (int round = 0; round < 25; ++round) {
      app_.advance(1ms * below(60));
      gentle_ ? rebalance() : disturb();
    }
    faulty_ = false;
    app_.refused_topics.clear();
    app_.run_until([this] { return !app_.poller().revoking(); });
    app_.advance(15s);
    if (app_.ended) app_.crash();
    app_.poller().give_back();
    const bool settled = app_.settle();
    INFO(fmt::to_string(fmt::join(app_.logs, "\n")));
    REQUIRE(settled);
    CHECK(app_.poller().held() == core::load{});
    if (gentle_) CHECK(app_.values("out").size() + app_.values("in-dlt").size() == record_count);
    if (gentle_) CHECK(rows_.size() == app_.values("out").size());
    check_order(app_.values("out"));
    check_order(rows_);
    app_.stop();
    CHECK(app_.stage.actors().empty());
  }

 private:
  static constexpr supervision generous = rest_for_one({.restarts = 1'000, .backoff = {1ms, 10ms}});

  std::size_t below(std::size_t limit) { return random_() % limit; }

  void declare() {
    const auto rules = errors().on<std::logic_error>(directive::escalate);
    const auto sink =
        app_.sink<std::string>("rows", [this](batch rows, const std::stop_token& stop) { return write(rows, stop); },
                               {.batch = 7, .linger = 20ms, .deadline = 1s, .on_error = rules, .backoff = {1ms, 20ms}});
    const bool own = below(3) == 0;
    app_.route("in", [this, sink](const record& r, context& ctx) { return handle(r, ctx, sink); },
               {.ordering = below(4) == 0 ? ordering::partition : ordering::key,
                .concurrency = own ? 1 : 1 + static_cast<int>(below(5)),
                .deadline = 1s,
                .retry = {.attempts = 3, .backoff = {1ms, 50ms}},
                .on_error = rules,
                .supervision = generous,
                .on_unavailable = below(2) == 0 ? on_unavailable::back_off_lane : on_unavailable::back_off_route,
                .scope = own ? scope::per_partition : scope::shared});
  }

  outcome misbehave() {
    switch (faulty_ ? below(60) : 99) {
      case 0:
        throw std::runtime_error{"crash"};
      case 1:
        return retry("busy");
      case 2:
        return reject("bad");
      case 3:
        return unavailable("down");
      case 4:
        if (!gentle_) throw std::logic_error{"escalation"};
        break;
      case 5:
        if (!gentle_) app_.advance(1ms * below(2'500));
        break;
      default:
        break;
    }
    return done;
  }

  outcome handle(const record& r, context& ctx, sink_ref<std::string> sink) {
    ctx.emit("out", r.key(), r.value());
    ctx.send(sink, std::string{r.value()});
    return misbehave();
  }

  outcome write(batch rows, const std::stop_token& stop) {
    outcome result = !gentle_ ? misbehave() : faulty_ && below(10) == 0 ? unavailable("down") : done;
    if (stop.stop_requested()) return retry("cancelled");
    if (result.what == outcome::kind::done) rows_.insert(rows_.end(), rows.begin(), rows.end());
    return result;
  }

  std::vector<topic_partition> some_partitions() {
    std::vector<topic_partition> some = app_.poller().assigned();
    std::erase_if(some, [this](const topic_partition&) { return below(2) == 0; });
    return some;
  }

  void rebalance() {
    if (below(2) == 0) return app_.poller().give_back();
    if (below(8) == 0) {
      app_.stop();
      return app_.crash();
    }
    if (!app_.poller().revoking()) app_.poller().revoke(some_partitions());
  }

  void disturb() {
    const std::vector<core::actor_id> actors = app_.stage.actors();
    switch (app_.ended ? 0 : below(8)) {
      case 0:
        return app_.crash();
      case 1:
        return app_.poller().lose(some_partitions());
      case 2:
        app_.refused_topics = {below(2) == 0 ? "out" : "in-dlt"};
        return;
      case 3:
        return app_.refused_topics.clear();
      case 4:  // Any but the director, which is first.
        if (actors.size() > 1) app_.stage.inject_fault(actors[1 + below(actors.size() - 1)]);
        return;
      default:
        return rebalance();
    }
  }

  [[nodiscard]] std::set<std::string> value_set(const std::string& topic) const {
    const strings all = app_.values(topic);
    return {all.begin(), all.end()};
  }

  // No loss: whatever a commit calls finished is dead-lettered, or is in both `out` and the sink.
  std::string check_commit(const core::commit_order& order) {
    const auto unchanged = [this](const core::commit_entry& entry) {
      const testing::memory_broker::log& stored = app_.broker.partitions.at(entry.source);
      return stored.committed == entry.next && stored.metadata == entry.metadata;
    };
    if (std::ranges::all_of(order.entries, unchanged)) return "";
    const std::set<std::string> dead = value_set("in-dlt");
    const std::set<std::string> emitted = value_set("out");
    const std::set<std::string> stored{rows_.begin(), rows_.end()};
    for (const core::commit_entry& entry : order.entries) {
      const core::progress state = core::from_metadata(entry.next, entry.metadata).state;
      for (const auto& [offset, original] : app_.broker.partitions.at(entry.source).records) {
        const auto covers = [at = offset](core::offset_range range) { return range.begin <= at && at < range.end; };
        if (offset >= state.next && std::ranges::none_of(state.finished, covers)) continue;
        const std::string& value = *original.value;
        if (!dead.contains(value) && !(emitted.contains(value) && stored.contains(value))) FAIL("lost " << value);
      }
    }
    return faulty_ && below(5) == 0 ? "rebalance in progress" : "";
  }

  // Order: records may be repeated, but the last copies of a key's records are in offset order.
  void check_order(const strings& written) {
    const std::set<std::string> dead = value_set("in-dlt");
    const std::vector<output> originals = app_.broker.records("in");
    std::map<std::string, std::vector<std::size_t>> last_copies;
    for (const std::string& value : written) {
      if (dead.contains(value)) continue;
      const std::size_t number = std::stoul(value);
      std::vector<std::size_t>& own = last_copies[*originals.at(number).key];
      std::erase(own, number);
      own.push_back(number);
    }
    for (const auto& [key, numbers] : last_copies) CHECK(std::ranges::is_sorted(numbers));
  }

  std::mt19937_64 random_;
  bool gentle_;
  bool faulty_ = true;
  strings rows_;
  rig app_;
};

}  // namespace

TEST_CASE("no fault loses a record, breaks a key's order or stops progress for good") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, seeds()));
  CAPTURE(seed);
  simulation{seed, false}.run();
}

TEST_CASE("rebalances and shutdowns whose calls end in time repeat nothing") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, seeds()));
  CAPTURE(seed);
  simulation{seed, true}.run();
}

}  // namespace troupe::test
