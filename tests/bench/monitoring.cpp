// What monitoring costs: the instructions of a no-op consumer under callgrind, while it is scraped and while it is not.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <thread>

#include "support/monitor.hpp"
#include "support/process.hpp"
#include "support/ratios.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;

// Runs in the child, under callgrind.
void consume(const std::string& topic, const std::string& group, std::int64_t records, int port) {
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap()).set("group.id", group);
  if (port != 0) config.set("troupe.http.address", std::to_string(port));
  troupe::consumer app{config};
  app.route(topic, [&app, left = records](const troupe::record&) mutable {
    if (--left == 0) app.stop();
  });
  app.run();
}

double instructions_in(const std::filesystem::path& profile) {
  std::ifstream text{profile};
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("summary: ")) return std::stod(line.substr(line.find(' ')));
  }
  throw std::runtime_error{fmt::format("{} has no summary", profile.string())};
}

// Prometheus usually scrapes every 15 s. This does every second, of a consumer that callgrind slows about fiftyfold.
double measure(const scene& test, std::int64_t records, int port) {
  static int runs = 0;
  const std::filesystem::path profile = test.directory / "profile";
  troupe::test::process child{
      {"valgrind", "--tool=callgrind", "--fair-sched=yes", "--callgrind-out-file=" + profile.string(),
       std::filesystem::read_symlink("/proc/self/exe"), "--consume", test.name, "--group",
       fmt::format("{}-{}", test.name, ++runs), "--records", std::to_string(records), "--port", std::to_string(port)},
      test.directory / "output"};
  const troupe::test::monitor scraper{static_cast<std::uint16_t>(port)};
  int scrapes = 0;
  for (; child.running(); std::this_thread::sleep_for(1s)) {
    if (port != 0 && scraper.get("metrics").status == 200) ++scrapes;
  }
  if (child.wait() != 0 || (port != 0 && scrapes == 0)) throw std::runtime_error{child.printed()};
  const double each = instructions_in(profile) / static_cast<double>(records);
  fmt::print("  {:3} scrapes: {:.0f} instructions a record\n", scrapes, each);
  return each;
}

}  // namespace

int main(int argc, char** argv) {
  int records = 500'000;
  int rounds = 3;
  int port = 19464;
  std::string topic;
  std::string group;
  CLI::App flags{"Counts the instructions of a no-op consumer, with monitoring and without"};
  flags.add_option("--records", records)->check(CLI::PositiveNumber);
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  flags.add_option("--port", port, "A free one on loopback");
  flags.add_option("--consume", topic)->group("");
  flags.add_option("--group", group)->group("");
  CLI11_PARSE(flags, argc, argv);
  if (!topic.empty()) return consume(topic, group, records, port), 0;

  fmt::print("A no-op handler: {} records of 100 bytes, 1000 keys, 6 partitions\n", records);
  scene test{6};
  test.produce(records, 1'000, [](int /*number*/) { return std::string(100, 'v'); });
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const double without = measure(test, records, 0);
    ratios.push_back(measure(test, records, port) / without);
  }
  troupe::test::print_median(ratios);
}
