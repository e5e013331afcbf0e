// Runs the seeded simulation. docs/internals/simulation.md describes it.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <limits>
#include <optional>
#include <string>
#include <tuple>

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
bool print_tally(const tally& seen) {
  bool complete = true;
  for (std::size_t index = 0; index < seen.size(); ++index) {
    fmt::print("{:>12}  {}\n", seen.at(index), sight_names.at(index));
    complete = complete && seen.at(index) > 0;
  }
  return complete;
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
  std::uint64_t failures = 0;
  for (std::uint64_t seed = asked.first; seed - asked.first < asked.count; ++seed) {
    const std::string rerun =
        fmt::format("  to see it alone: {} --seed {}{}\n", argv[0], seed, asked.exact ? " --exact" : "");
    last_words = fmt::format("seed {} was ended by a signal\n{}", seed, rerun);
    const std::optional<violation> broken = run_seed({seed, asked.exact, asked.traced.has_value()}, seen);
    if (!broken) continue;
    fmt::print(stderr, "seed {} breaks \"{}\": {}\n{}", seed, broken->promise, broken->what, rerun);
    if (broken->promise == asked.expected) return 0;
    if (!asked.keeps_going && asked.expected.empty()) return 1;
    ++failures;
  }
  if (!asked.expected.empty()) return 1;

  if (!print_tally(seen) && asked.count >= seeds_that_see_everything) {
    fmt::print(stderr, "a situation above was never reached, so its checks are idle; mend the simulation's faults\n");
    return 1;
  }
  fmt::print("{} of {} seeds kept every promise, in {:.1f} s of CPU\n", asked.count - failures, asked.count,
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return failures == 0 ? 0 : 1;
}
