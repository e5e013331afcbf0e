// Runs the seeded simulation. docs/simulation.md describes it.
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "simulation/seeded/run.hpp"

namespace {

using namespace troupe::seeded;

constexpr std::string_view usage = R"(usage: simulate [--from N] [--seeds COUNT] [--keep-going]
       simulate --seed N

  --from N        the first seed (0)
  --seeds COUNT   how many to run (1000); 1000 or more must also reach every situation that the checks are for
  --keep-going    report every seed that fails, not only the first
  --seed N        run one seed, and print all that happens in it
)";

constexpr std::uint64_t seeds_that_see_everything = 1'000;

struct request {
  std::uint64_t first = 0;
  std::uint64_t count = 1'000;
  bool tracing = false;
  bool keeps_going = false;
};

std::optional<request> parse(std::span<char* const> words) {
  request asked;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view option = words[at];
    if (option == "--keep-going") {
      asked.keeps_going = true;
      continue;
    }
    if (++at == words.size() || (option != "--from" && option != "--seeds" && option != "--seed")) return std::nullopt;
    const std::string_view digits = words[at];
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), option == "--seeds" ? asked.count : asked.first);
    if (error != std::errc{} || end != digits.end()) return std::nullopt;
    asked.tracing = asked.tracing || option == "--seed";
  }
  if (asked.tracing) asked.count = 1;
  return asked.count > 0 ? std::optional{asked} : std::nullopt;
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
  const std::optional<request> asked = parse({argv + 1, argv + argc});
  if (!asked) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  for (const int signal : {SIGABRT, SIGSEGV, SIGTERM, SIGINT}) std::signal(signal, say_last_words);

  tally seen{};
  std::uint64_t failures = 0;
  for (std::uint64_t seed = asked->first; seed - asked->first < asked->count; ++seed) {
    const std::string rerun = fmt::format("  to see it alone: {} --seed {}\n", argv[0], seed);
    last_words = fmt::format("seed {} was ended by a signal\n{}", seed, rerun);
    const std::optional<violation> broken = run_seed(seed, seen, asked->tracing);
    if (!broken) continue;
    fmt::print(stderr, "seed {} breaks \"{}\": {}\n{}", seed, broken->promise, broken->what, rerun);
    if (!asked->keeps_going) return 1;
    ++failures;
  }

  if (!print_tally(seen) && asked->count >= seeds_that_see_everything) {
    fmt::print(stderr, "a situation above was never reached, so its checks are idle; mend the simulation's faults\n");
    return 1;
  }
  fmt::print("{} of {} seeds kept every promise, in {:.1f} s of CPU\n", asked->count - failures, asked->count,
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return failures == 0 ? 0 : 1;
}
