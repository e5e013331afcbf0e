// What keys that wait cost the others, and how fast they catch up.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>

#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::eventually;
using troupe::test::scene;
using clock_type = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

constexpr int keys = 1'000;
constexpr int slow_keys = 20;

struct figures {
  double others_rate = 0;
  double catch_up_seconds = 0;
};

// The time goes from the first call of another key to the last.
figures run(scene& test, int count, int round, bool waits) {
  const int others = count / keys * (keys - slow_keys);
  std::atomic<bool> is_down = waits;
  std::atomic<int> others_done = 0;
  std::atomic<int> slow_done = 0;
  std::atomic<clock_type::time_point> first;
  std::atomic<clock_type::time_point> last;
  std::atomic<clock_type::time_point> caught_up;
  troupe::consumer app{
      test.log.member_of(fmt::format("{}-{}-{}", test.name, round, waits), troupe::test::kafka_bootstrap())};
  app.route(test.name, [&](const troupe::record& given) {
    if (given.key().starts_with("slow")) {
      if (is_down) return troupe::retry("later", 1h);
      if (++slow_done == count - others) caught_up = clock_type::now();
    } else if (const int number = ++others_done; number == 1 || number == others) {
      (number == 1 ? first : last) = clock_type::now();
    }
    return troupe::done;
  });
  app.start();
  if (!eventually([&] { return last.load() != clock_type::time_point{}; }))
    throw std::runtime_error{"the others did not finish"};

  const auto woken = clock_type::now();
  is_down = false;
  for (int head = 0; waits && head < slow_keys; ++head) app.wake(test.name, 0, head);
  if (!eventually([&] { return caught_up.load() != clock_type::time_point{}; }))
    throw std::runtime_error{"they did not catch up"};
  return {others / seconds{last.load() - first.load()}.count(), seconds{caught_up.load() - woken}.count()};
}

double median_of(std::vector<double> all) {
  std::ranges::sort(all);
  return all[all.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  int thousands = 1'000;
  int rounds = 9;
  CLI::App flags{"Measures one partition of 1,000 keys, with 20 of them waiting and with none"};
  flags.add_option("--thousands", thousands, "How many records")->check(CLI::Range(10, 100'000));
  flags.add_option("--rounds", rounds)->check(CLI::Range(1, 100));
  CLI11_PARSE(flags, argc, argv);

  scene test;
  for (int written = 0; written < thousands; written += 10) {
    std::vector<troupe::output> records;
    for (int index = 0; index < std::min(10, thousands - written) * keys; ++index) {
      records.push_back({test.name, fmt::format("{}{}", index % keys < slow_keys ? "slow" : "k", index % keys),
                         std::string(100, 'v')});
    }
    test.cluster.produce(records);
  }
  std::vector<double> ratios;
  std::vector<double> catch_ups;
  for (int round = 0; round < rounds; ++round) {
    const figures free = run(test, thousands * keys, round, false);
    const figures parked = run(test, thousands * keys, round, true);
    ratios.push_back(parked.others_rate / free.others_rate);
    catch_ups.push_back(parked.catch_up_seconds);
    fmt::print("round {}: the others run at {:.0f}/s with no waits and {:.0f}/s with; the 20 catch up in {:.2f} s\n",
               round + 1, free.others_rate, parked.others_rate, parked.catch_up_seconds);
  }
  fmt::print("ratio: median {:.2f}, from {:.2f} to {:.2f}; catching up: median {:.2f} s\n", median_of(ratios),
             std::ranges::min(ratios), std::ranges::max(ratios), median_of(catch_ups));
}
