// A ratio within one run: a new owner's restore into RocksDB, against kcat reading the changelog plus a bulk load.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <future>
#include <mutex>
#include <random>
#include <troupe/rocksdb.hpp>

#include "core/formats/stored_formats.hpp"
#include "core/plan/group_topics.hpp"
#include "support/process.hpp"
#include "support/ratios.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;
using clock_type = std::chrono::steady_clock;
using batches = std::vector<std::vector<troupe::state_change>>;

double seconds_since(clock_type::time_point began) {
  return std::chrono::duration<double>{clock_type::now() - began}.count();
}

// Distinct, and in no order.
std::string lane(int number) { return fmt::format("{:08x}", static_cast<std::uint32_t>(number) * 2'654'435'761U); }

// Values have 100 bytes, and batches about the 4 MiB of a restore's.
batches make_state(int keys) {
  std::mt19937_64 dice{1};
  batches all;
  for (int number = 0; number < keys; ++number) {
    if (number % 25'000 == 0) all.emplace_back();
    std::string value;
    while (value.size() < 100) value += fmt::format("{:020}", dice());
    all.back().push_back({troupe::core::state_prefix(lane(number)) + "value", std::move(value)});
  }
  return all;
}

// The one input record asks for the last key. Without an offset, the changelog would be refused.
void prepare(scene& test, const std::string& changelog, const batches& state, int keys) {
  test.cluster.create_topic(changelog, 1, {{"cleanup.policy", "compact"}});
  for (const auto& batch : state) {
    std::vector<troupe::output> records;
    for (const auto& [key, value] : batch) records.push_back({changelog, key, value});
    test.cluster.produce(records);
  }
  test.cluster.produce(std::vector<troupe::output>{{test.name, lane(keys - 1), state.back().back().value}});
}

// With room to prefetch: by default it would stall for a second at a time.
double read_with_kcat(const scene& test, const std::string& changelog) {
  const std::string command = fmt::format(
      "kcat -b {} -C -t {} -e -q -f %k%s -X fetch.wait.max.ms=10 -X queued.min.messages=10000000 "
      "-X queued.max.messages.kbytes=1000000 >/dev/null",
      kafka_bootstrap(), changelog);
  const auto began = clock_type::now();
  troupe::test::run({"sh", "-c", command}, test.directory);
  return seconds_since(began);
}

// From memory straight into the store, in sorted batches with no write-ahead log.
double bulk_load(const std::filesystem::path& directory, const batches& state) {
  const auto began = clock_type::now();
  const auto store = troupe::rocksdb::state(directory).open({"bulk", {"load", 0}});
  for (const auto& batch : state) store->write(batch, "loading");
  return seconds_since(began);
}

double peak_rss_mib() {
  std::ifstream status{"/proc/self/status"};
  double kib = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kib;
  return kib / 1'024;
}

// It runs as a process of its own, so that its memory is only a member's. The time is from the opening of the store,
// so joining the group is left out, until the handler has read the changelog's last key.
int be_member(const std::string& name, const std::filesystem::path& directory) {
  std::once_flag opened;
  std::once_flag called;
  clock_type::time_point began;
  std::promise<bool> is_right;
  troupe::state_backend timed = troupe::rocksdb::state(directory);
  timed.open = [&, open = timed.open](const troupe::state_scope& scope) {
    std::call_once(opened, [&] { began = clock_type::now(); });
    return open(scope);
  };
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap())
      .set("group.id", name)
      .set("troupe.log.level", "warning")
      .set("troupe.transactions", "true");
  troupe::consumer app{config};
  const auto compare = [&](const troupe::record& expected, troupe::context& ctx) {
    std::call_once(called, [&] { is_right.set_value(ctx.state().get("value") == expected.value()); });
  };
  app.route(name, compare, {.state = timed});
  app.start();
  std::future<bool> answer = is_right.get_future();
  if (answer.wait_for(10min) != std::future_status::ready || !answer.get()) return 1;
  std::ofstream{directory / "figures"} << seconds_since(began) << ' ' << peak_rss_mib();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  int keys = 1'000'000;
  int rounds = 5;
  std::pair<std::string, std::string> member;
  CLI::App flags{"Measures a restore into RocksDB against kcat reading the changelog plus a bulk load"};
  flags.add_option("--keys", keys)->check(CLI::Range(1, 20'000'000));
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  flags.add_option("--member", member)->group("");
  CLI11_PARSE(flags, argc, argv);
  if (!member.first.empty()) return be_member(member.first, member.second);

  fmt::print("{} keys with values of 100 bytes, 1 partition\n", keys);
  scene test;
  const std::string changelog = troupe::core::changelog_topic(test.name, test.name);
  const std::filesystem::path disk = test.directory / "disk";
  const batches state = make_state(keys);
  prepare(test, changelog, state, keys);
  read_with_kcat(test, changelog);  // Warms the broker up.

  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const double read = read_with_kcat(test, changelog);
    const double load = bulk_load(disk, state);
    test.cluster.commit(test.name, {test.name, 0}, {0});
    troupe::test::run({std::filesystem::read_symlink("/proc/self/exe"), "--member", test.name, disk}, test.directory);
    double restore = 0;
    double rss = 0;
    std::ifstream{disk / "figures"} >> restore >> rss;
    std::filesystem::remove_all(disk);
    ratios.push_back(restore / (read + load));
    fmt::print("  kcat: {:.2f} s | bulk load: {:.2f} s | restore: {:.2f} s, peak RSS {:.0f} MiB | {:.2f}x\n", read,
               load, restore, rss, ratios.back());
  }
  troupe::test::print_median(ratios);
}
