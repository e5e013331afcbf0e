// What a dependency's outage costs at the default settings, and how closely a rate limit holds.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "support/records.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::numbered;
using troupe::test::scene;
using clock_type = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

struct outage {
  const char* name;
  bool throws;
  int concurrency;
  int per_second;
  bool in_sink = false;
};

// Traffic goes on for a while before and after the outage.
std::string ride_out(const outage& kind, std::chrono::seconds length) {
  constexpr auto margin = 5s;
  scene test{12};
  std::atomic<bool> down = false;
  std::atomic<int> calls_while_down = 0;
  std::promise<clock_type::time_point> first_success;
  std::atomic<bool> awaits_success = false;
  const auto call = [&] {
    std::this_thread::sleep_for(5ms);
    if (!down) {
      if (awaits_success.exchange(false)) first_success.set_value(clock_type::now());
      return troupe::done;
    }
    ++calls_while_down;
    if (kind.throws) throw std::runtime_error{"connection refused"};
    return troupe::unavailable("connection refused");
  };
  troupe::consumer app{test.member()};
  const auto rows = app.sink<int>("rows", [&](std::span<const int>) { return call(); });
  const auto handle = [&](const troupe::record&, troupe::context& ctx) {
    if (!kind.in_sink) return call();
    ctx.send(rows, 1);
    return troupe::done;
  };
  app.route(test.name, handle, {.concurrency = kind.concurrency});
  app.start();

  int produced = 0;
  const auto feed_for = [&](std::chrono::seconds time) {
    const auto began = clock_type::now();
    for (auto second = 1s; second <= time; ++second) {
      std::vector<troupe::output> records;
      while (std::ssize(records) < kind.per_second) records.push_back({test.name, numbered(produced++ % 1'000), "v"});
      test.cluster.produce(records);
      std::this_thread::sleep_until(began + second);
    }
  };
  feed_for(margin);
  down = true;
  feed_for(length);
  down = false;
  awaits_success = true;
  const auto recovered = clock_type::now();
  feed_for(margin);
  if (!test.catches_up()) return fmt::format("  {}: it did not catch up", kind.name);
  const seconds caught_up = clock_type::now() - recovered;

  const bool has_letters = test.cluster.describe().topics.contains(test.dead_letters);
  return fmt::format(
      "  {}, concurrency {}, {} records/s: {} dead letters of {} records, {} calls while down, a call again after "
      "{:.1f} s, no lag after {:.1f} s",
      kind.name, kind.concurrency, kind.per_second, has_letters ? test.cluster.read_topic(test.dead_letters).size() : 0,
      produced, calls_while_down.load(), seconds{first_success.get_future().get() - recovered}.count(),
      caught_up.count());
}

std::string hold_rate(int per_second, std::chrono::seconds length) {
  constexpr int partitions = 12;
  scene test{partitions};
  test.produce(per_second * static_cast<int>(length.count() + 5) * 2, 10'000, numbered);
  std::array<std::atomic<int>, partitions> calls{};
  troupe::consumer app{test.member()};
  app.route(test.name, [&](const troupe::record& given) { ++calls.at(static_cast<std::size_t>(given.partition())); },
            {.concurrency = 8, .rate_limit = {.per_second = static_cast<double>(per_second)}});
  app.start();
  if (!troupe::test::eventually(
          [&] { return std::ranges::all_of(calls, [](const auto& each) { return each > 0; }); })) {
    return "  a partition was never served";
  }

  std::vector<int> counts;
  for (auto& each : calls) each = 0;
  const auto began = clock_type::now();
  std::this_thread::sleep_for(length);
  counts.assign(calls.begin(), calls.end());
  const double rate = std::accumulate(counts.begin(), counts.end(), 0) / seconds{clock_type::now() - began}.count();
  return fmt::format("  a limit of {}/s over {} partitions: {:.1f}/s, with {} to {} records for a partition",
                     per_second, partitions, rate, std::ranges::min(counts), std::ranges::max(counts));
}

}  // namespace

int main(int argc, char** argv) {
  int length = 60;
  CLI::App flags{"Measures outages of a dependency, and a rate limit, side by side in one process"};
  flags.add_option("--seconds", length, "How long each lasts")->check(CLI::Range(1, 3'600));
  CLI11_PARSE(flags, argc, argv);

  const std::chrono::seconds time{length};
  std::vector<std::future<std::string>> runs;
  for (const outage& each : {outage{"calls throw", true, 64, 1'000}, outage{"unavailable", false, 64, 1'000},
                             outage{"unavailable", false, 1, 1}, outage{"calls throw", true, 1, 1},
                             outage{"a sink throws", true, 1, 1'000, true}}) {
    runs.push_back(std::async(std::launch::async, ride_out, each, time));
  }
  runs.push_back(std::async(std::launch::async, hold_rate, 500, time));
  fmt::print("For {} s, with calls of 5 ms and 12 partitions:\n", length);
  for (auto& each : runs) fmt::print("{}\n", each.get());
}
