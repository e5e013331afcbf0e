// Entities at default settings: how long a tell takes, how late timers are, and memory with millions of timers.
#include <fmt/format.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <mutex>
#include <troupe/entity.hpp>
#include <troupe/rocksdb.hpp>

#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;

struct kick_off {};
struct ball {
  troupe::timestamp thrown;
};
struct bell {
  troupe::timestamp due;
};
struct enrol {};
TROUPE_JSON(kick_off)
TROUPE_JSON(ball, thrown)
TROUPE_JSON(bell, due)
TROUPE_JSON(enrol)

class samples {
 public:
  void add(std::chrono::milliseconds time) {
    const std::lock_guard lock{mutex_};
    times_.push_back(time.count());
  }
  void print(const char* what, std::size_t wanted) {
    const auto are_enough = [&] {
      const std::lock_guard lock{mutex_};
      return times_.size() >= wanted;
    };
    if (!troupe::test::eventually(are_enough)) throw std::runtime_error{"too few samples came"};
    const std::lock_guard lock{mutex_};
    std::ranges::sort(times_);
    fmt::print("{}: median {} ms, 99th percentile {} ms, of {}\n", what, times_[times_.size() / 2],
               times_[times_.size() * 99 / 100], times_.size());
  }

 private:
  std::mutex mutex_;
  std::vector<std::int64_t> times_;
};

struct results {
  samples tells;
  samples timers;
  std::atomic<std::int64_t> enrolled = 0;
};

// Each timer tells its entity, through the mailbox, to set the next. The waits vary, so that tells fall anywhere
// between commits.
struct player {
  using state = int;

  void on(const kick_off& /*first*/, troupe::self<player>& self) const {
    const auto wait = 200ms + 1ms * ((std::stoi(std::string{self.id().substr(1)}) * 131 + ++self.state() * 37) % 500);
    self.after("bell", wait, bell{self.now() + wait});
  }
  void on(const bell& rung, troupe::self<player>& self) const {
    seen.timers.add(self.now() - rung.due);
    self.tell<player>(self.id(), ball{self.now()});
  }
  void on(const ball& caught, troupe::self<player>& self) const {
    seen.tells.add(self.now() - caught.thrown);
    on(kick_off{}, self);
  }
  void on(const enrol& /*only*/, troupe::self<player>& self) const {
    self.state() = 1;
    self.after("bell", 24h, bell{});
    ++seen.enrolled;
  }

  results& seen;
};

template <class Message>
std::unique_ptr<troupe::consumer> start(const scene& test, results& seen) {
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap()).set("group.id", test.name).set("troupe.log.level", "warning");
  auto app = std::make_unique<troupe::consumer>(config.set("troupe.transactions", "true"));
  app->entity<player, kick_off, ball, bell, enrol>(test.name, troupe::spawn<player>(player{seen}),
                                                   {.concurrency = 2, .state = troupe::rocksdb::state(test.directory)})
      .from(test.name, [](std::string_view /*any*/) { return Message{}; });
  app->start();
  return app;
}

void measure_times() {
  scene test{6};
  results seen;
  const auto app = start<kick_off>(test, seen);
  test.produce(30, 30, [](int /*number*/) { return ""; });
  seen.tells.print("From a tell to its call", 1'000);
  seen.timers.print("From a timer's due time to its call", 1'000);
}

void measure_memory(int most) {
  scene test{6};
  results seen;
  const auto app = start<enrol>(test, seen);
  int sent = 0;
  for (const int wanted : {most / 10, most}) {
    for (std::vector<troupe::output> batch; sent < wanted; batch.clear()) {
      while (batch.size() < 10'000 && sent < wanted) batch.push_back({test.name, fmt::format("k{}", sent++), ""});
      test.cluster.produce(batch);
    }
    const auto has_all = [&] { return seen.enrolled >= wanted && app->snapshot().entities.at(0).timers == wanted; };
    if (!troupe::test::eventually(has_all, 1h)) throw std::runtime_error{"the entities were not all made"};
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    fmt::print("{} entities with a timer each: peak RSS {} MiB\n", wanted,
               used.ru_maxrss / 1'024);  // NOLINT(*-union-access)
  }
}

}  // namespace

int main(int argc, char** argv) {
  int entities = 10'000'000;
  CLI::App flags{"Measures the latency of tells and timers, and the memory of many entities"};
  flags.add_option("--entities", entities, "The most, or 0 to measure only times")->check(CLI::Range(0, 1'000'000'000));
  CLI11_PARSE(flags, argc, argv);

  measure_times();
  if (entities > 0) measure_memory(entities);
}
