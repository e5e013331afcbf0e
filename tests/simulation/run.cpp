#include "simulation/run.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/formats/dead_letter.hpp"
#include "simulation/process.hpp"

namespace troupe::seeded {
namespace {

// Far above what the slowest seeds need. Virtual time is cheap.
constexpr auto time_to_finish = 2min;
// An accused record waits twice as long as its last owner lived, which may have spent 30 s on stragglers.
constexpr auto time_for_a_killer = 2min;
constexpr std::uint64_t most_steps_at_one_time = 1'000'000;
constexpr int most_spins = 10'000;

class run {
 public:
  run(const run_request& asked, tally& seen)
      : world_{asked, seen}, seats_(static_cast<std::size_t>(world_.plan.members)) {
    broker_.on_news = [this] { look_for_records(); };
  }

  std::optional<violation> play() {
    world_.trace("{}", world_.plan.describe());
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) start_soon(seat);
    schedule_traffic();
    schedule_fault();
    pass(world_.plan.storm);

    world_.trace("the faults stop");
    world_.stormy = false;
    end_refusals();
    if (world_.plan.stuck || world_.plan.first_output_topic_stuck) finish_work(promise::isolated);
    world_.obstacles_stand = false;
    end_refusals();
    finish_work(promise::progress);

    restarts_ = false;
    while (!world_.broken && !alive_.empty()) {
      for (process* each : alive_) each->shut_down();
      pass(50ms);
    }
    return world_.broken;
  }

 private:
  void end_refusals() {
    for (const std::string& topic : std::set{broker_.cluster.refused_topics}) broker_.refuse(topic, false);
  }

  void finish_work(std::string_view promise) {
    const time_point limit = world_.now() + time_to_finish + world_.plan.killers * time_for_a_killer;
    while (!world_.broken) {
      const std::optional<std::string> missing = first_uncommitted(world_, broker_);
      if (!missing) return;
      if (world_.now() >= limit) world_.fail(promise, "{} is not committed long after the faults stopped", *missing);
      pass(100ms);
    }
  }

  void pass(core::duration time) {
    const time_point limit = world_.now() + time;
    for (take_steps(); !world_.broken && world_.now() < limit; take_steps()) {
      time_point next = std::min(limit, world_.next_event());
      for (const process* each : alive_) next = std::min(next, each->next_wake());
      // Even a wait of no time takes a moment, or a retry with no backoff would stop the clock.
      spins_ = next > world_.now() ? 0 : spins_ + 1;
      if (spins_ > most_spins) world_.fail(promise::progress, "an actor keeps asking for an alarm that is already due");
      world_.move_clock(next > world_.now() ? next : world_.now() + 1us);
      for (process* each : alive_) each->wake();
      world_.run_due_events();
    }
  }

  // Processes affect each other only through messages that take time, so each can take all its steps in a row.
  void take_steps() {
    std::uint64_t steps = 0;
    for (process* each : alive_) {
      while (!world_.broken && each->step()) {
        world_.saw(sight::step);
        if (std::exchange(fuse_, std::max(fuse_ - 1, 0)) == 1) strike(*each);
        if (++steps > most_steps_at_one_time) world_.fail(promise::progress, "the actors never come to rest");
      }
      each->rest();
    }
    std::erase_if(alive_, [](const process* each) { return each->dead(); });
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
      if (seats_[seat] != nullptr && seats_[seat]->dead()) start_soon(seat);
    }
  }

  void start_soon(std::size_t seat) {
    seats_[seat] = nullptr;
    world_.after(world_.random.between(0ms, 300ms), [this, seat] {
      if (!restarts_) return;
      const std::string name = fmt::format("p{}", processes_.size());
      seats_[seat] = &processes_.emplace_back(surroundings{world_, broker_, group_, audit_, effects_}, seat, name);
      alive_.push_back(seats_[seat]);
    });
  }

  void schedule_traffic() {
    for (int left = world_.plan.records; left > 0;) {
      const int burst = std::min(left, world_.random.between(1, 40));
      left -= burst;
      world_.after(world_.random.between(0ms, world_.plan.storm - 1ms), [this, burst] {
        for (int count = 0; count < burst; ++count) broker_.append();
        look_for_records();
      });
    }
  }

  void look_for_records() {
    for (process* each : alive_) each->client().look_for_records();
  }

  // A fault waits for a few more steps, so that it hits a process in the middle of something.
  void schedule_fault() {
    world_.after(world_.random.between(1ms, 120ms), [this] {
      if (!world_.stormy) return;
      fuse_ = world_.random.between(1, 100);
      schedule_fault();
    });
  }

  void strike(process& victim) {
    if (victim.dead()) return;
    const auto a_while = [this] { return world_.random.between(1ms, 3 * world_.plan.session_timeout); };
    if (world_.strikes(fault::crash, 10)) return victim.kill();
    if (world_.strikes(fault::shutdown, 10)) return victim.shut_down();
    if (world_.strikes(fault::pause, 10)) return victim.pause(a_while());
    if (world_.strikes(fault::cut_link, 10)) return victim.cut_link(a_while());
    if (world_.strikes(fault::expulsion, 8)) return group_.expel(victim.client().session());
    if (world_.strikes(fault::broken_actor, 10)) return victim.break_an_actor();
    if (world_.strikes(fault::refused_output, 8)) return refuse_a_topic(a_while());
    if (world_.strikes(fault::reassignment, 3)) return group_.reassign();
    if (world_.strikes(fault::compaction, 2)) return broker_.compact();
  }

  void refuse_a_topic(milliseconds time) {
    const route_shape& route = world_.random.pick(world_.plan.routes);
    const std::string topic =
        world_.random.one_in(2) ? route.output_topic() : core::dead_letter_topic(route.topic, route.options);
    world_.trace("{} refuses writes for {} ms", topic, time.count());
    broker_.refuse(topic, true);
    world_.after(time, [this, topic] { broker_.refuse(topic, false); });
  }

  world world_;
  broker broker_{world_};
  group group_{world_, broker_.sources()};
  auditor audit_{world_};
  effects_auditor effects_{world_, broker_, audit_};
  std::deque<process> processes_;
  std::vector<process*> seats_;  // Null while a restart is on its way.
  std::vector<process*> alive_;
  bool restarts_ = true;
  int fuse_ = 0;
  int spins_ = 0;
};

}  // namespace

std::optional<violation> run_seed(const run_request& asked, tally& seen) { return run{asked, seen}.play(); }

}  // namespace troupe::seeded
