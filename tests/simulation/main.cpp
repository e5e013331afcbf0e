// Runs the seeded simulation. docs/internals/simulation.md describes it.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <limits>
#include <optional>
#include <string>
#include <tuple>

#include "simulation/entities/history.hpp"
#include "simulation/run.hpp"

namespace {

using namespace troupe::seeded;

constexpr std::uint64_t seeds_that_see_everything = 1'000;

struct request {
  std::uint64_t first = 0;
  std::uint64_t count = 1'000;
  std::optional<std::uint64_t> traced;
  bool keeps_going = false;
  bool exact = false;
  bool entities = false;
  std::string expected;
};

void declare_flags(CLI::App& flags, request& asked) {
  const CLI::Range any_seed{std::int64_t{0}, std::numeric_limits<std::int64_t>::max()};
  auto* from = flags.add_option("--from", asked.first, "The first seed")->check(any_seed.description(""));
  auto* seeds = flags.add_option("--seeds", asked.count, "How many; 1000 or more must also reach every situation");
  from->capture_default_str();
  seeds->check(CLI::Range(1, 1'000'000'000))->capture_default_str();
  flags.add_flag("--keep-going", asked.keeps_going, "Report every seed that fails, not only the first");
  flags.add_flag("--exact", asked.exact,
                 "Give every history transactions, state or an inbox, and not only half of them");
  flags.add_flag("--entities", asked.entities, "Run histories of entities, with tells and timers");
  flags.add_option("--expect", asked.expected,
                   "Succeed at the first seed that breaks this promise, and fail if none does");
  flags.add_option("--seed", asked.traced, "Run one seed, and print all that happens in it")
      ->check(any_seed.description(""))
      ->excludes(from, seeds);
}

// A broken invariant aborts, so the words for that are ready before each seed.
std::string last_words;

void say_last_words(int signal) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Returns whether it is complete.
bool print_tally(const entities::counts& seen) {
  for (const auto& [situation, count] : seen) fmt::print("{:>12}  {}\n", count, situation);
  return std::ranges::all_of(seen, [](const auto& each) { return each.second > 0; });
}

entities::counts by_name(const tally& seen) {
  entities::counts named;
  for (std::size_t index = 0; index < seen.size(); ++index) named[sight_names.at(index)] = seen.at(index);
  return named;
}

}  // namespace

int main(int argc, char** argv) {
  request asked;
  CLI::App flags{"Runs a consumer group through random faults, and checks Troupe's promises at each step"};
  declare_flags(flags, asked);
  CLI11_PARSE(flags, argc, argv);
  if (asked.traced) asked.first = *asked.traced;
  if (asked.traced) asked.count = 1;
  for (const int signal : {SIGABRT, SIGSEGV, SIGTERM, SIGINT}) std::signal(signal, say_last_words);

  tally seen{};
  entities::counts seen_of_entities = entities::situations();
  std::uint64_t failures = 0;
  for (std::uint64_t seed = asked.first; seed - asked.first < asked.count; ++seed) {
    const std::string rerun = fmt::format("  to see it alone: {} --seed {}{}\n", argv[0], seed,
                                          asked.entities ? " --entities"
                                          : asked.exact  ? " --exact"
                                                         : "");
    last_words = fmt::format("seed {} was ended by a signal\n{}", seed, rerun);
    const run_request next{seed, asked.exact, asked.traced.has_value()};
    const std::optional<violation> broken =
        asked.entities ? entities::run_seed(next, seen_of_entities) : run_seed(next, seen);
    if (!broken) continue;
    fmt::print(stderr, "seed {} breaks \"{}\": {}\n{}", seed, broken->promise, broken->what, rerun);
    if (broken->promise == asked.expected) return 0;
    if (!asked.keeps_going && asked.expected.empty()) return 1;
    ++failures;
  }
  if (!asked.expected.empty()) return 1;

  auto situations = asked.entities ? seen_of_entities : by_name(seen);
  // Only a history that may repeat records has that.
  if (asked.exact) situations.erase(sight_names.at(static_cast<std::size_t>(sight::parked_lanes_forgotten)));
  if (!print_tally(situations) && asked.count >= seeds_that_see_everything) {
    fmt::print(stderr, "a situation above was never reached, so its checks are idle; mend the simulation's faults\n");
    return 1;
  }
  fmt::print("{} of {} seeds kept every promise, in {:.1f} s of CPU\n", asked.count - failures, asked.count,
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return failures == 0 ? 0 : 1;
}
