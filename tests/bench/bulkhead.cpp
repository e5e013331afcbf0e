// The rate of a route beside a hung one, against its rate alone.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <ctime>
#include <future>
#include <thread>

#include "support/gate.hpp"
#include "support/ratios.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;
using seconds = std::chrono::duration<double>;

struct measure {
  double per_second;
  double cpu_ns_each;
};

// Times `count` records from the end of the first, so joining the group is left out.
class meter {
 public:
  explicit meter(std::int64_t count) : count_{count} {}

  // `seen` counts from 1.
  void mark(std::int64_t seen) {
    if (seen == 1) {
      began_ = std::chrono::steady_clock::now();
      cpu_began_ = std::clock();
    } else if (seen == count_) {
      const auto records = static_cast<double>(count_ - 1);
      const double cpu = static_cast<double>(std::clock() - cpu_began_) / CLOCKS_PER_SEC;
      result_.set_value({records / seconds{std::chrono::steady_clock::now() - began_}.count(), cpu * 1e9 / records});
    }
  }

  measure await() { return result_.get_future().get(); }

 private:
  std::int64_t count_;
  std::chrono::steady_clock::time_point began_;
  std::clock_t cpu_began_ = 0;
  std::promise<measure> result_;
};

std::string fresh_group(const scene& test) {
  static int runs = 0;
  return fmt::format("{}-{}", test.name, ++runs);
}

// They are full, or hold all that there is, once two snapshots a commit apart agree.
void await_full_mailboxes(const troupe::consumer& app) {
  for (std::size_t last = 0, held = 0; held == 0 || held != last;) {
    std::this_thread::sleep_for(1'100ms);
    last = std::exchange(held, 0);
    for (const auto& each : app.snapshot().partitions) held += each.held_records;
  }
}

// Troupe's defaults. A second route reads `hung`, if that is given, and none of its 64 calls ever ends.
measure troupe_loop(const scene& test, std::int64_t count, std::chrono::milliseconds work, int concurrency,
                    const scene* hung) {
  troupe::test::gate door;
  meter timer{count};
  std::atomic<std::int64_t> seen = 0;
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap())
      .set("group.id", fresh_group(test))
      .set("troupe.log.level", "warning");
  troupe::consumer app{config};
  const auto handle = [&](const troupe::record&) {
    if (work > 0ms) std::this_thread::sleep_for(work);
    timer.mark(++seen);
  };
  app.route(test.name, handle, {.concurrency = concurrency});
  if (hung != nullptr) {
    app.route(hung->name, [&](const troupe::record&, troupe::context& ctx) { door.pass(ctx.stop_token()); },
              {.concurrency = 64});
  }
  app.pause(test.name);
  app.start();
  await_full_mailboxes(app);
  app.resume(test.name);
  const measure result = timer.await();
  app.stop();
  door.open();
  return result;
}

void compare(const scene& test, std::int64_t count, std::chrono::milliseconds work, int concurrency, const scene& hung,
             int rounds) {
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const measure alone = troupe_loop(test, count, work, concurrency, nullptr);
    const measure beside = troupe_loop(test, count, work, concurrency, &hung);
    ratios.push_back(beside.per_second / alone.per_second);
    fmt::print("  alone: {:9.0f}/s, {:6.0f} ns CPU each | beside: {:9.0f}/s, {:6.0f} ns CPU each | {:.2f}x\n",
               alone.per_second, alone.cpu_ns_each, beside.per_second, beside.cpu_ns_each, ratios.back());
  }
  troupe::test::print_median(ratios);
}

std::string hundred_bytes(int /*number*/) { return std::string(100, 'v'); }

}  // namespace

int main(int argc, char** argv) {
  int records = 5'000'000;
  int rounds = 5;
  CLI::App flags{"Measures a route beside one whose threads are hung and whose mailboxes are full"};
  flags.add_option("--records", records, "For the no-op handler")->check(CLI::Range(2, 100'000'000));
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  scene hung{6};
  hung.produce(2'000'000, 1'000, hundred_bytes);

  fmt::print("A no-op handler: {} records of 100 bytes, 1000 keys, 6 partitions\n", records);
  scene wide{6};
  wide.produce(records, 1'000, hundred_bytes);
  troupe_loop(wide, records, 0ms, 1, nullptr);  // Warms the broker up.
  compare(wide, records, 0ms, 1, hung, rounds);

  fmt::print("A handler that takes 10 ms: 64 actors, 1000 keys, 1 partition\n");
  scene narrow{1};
  narrow.produce(20'000, 1'000, hundred_bytes);
  compare(narrow, 20'000, 10ms, 64, hung, rounds);
}
