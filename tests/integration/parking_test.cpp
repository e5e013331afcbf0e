// Parked lanes, on Apache Kafka.
#include <csignal>
#include <fstream>
#include <map>

#include "core/offsets/progress.hpp"
#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

using namespace std::chrono_literals;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

// Of 1,000 keys, the first 20 are slow.
void produce_for_tenants(scene& test, int count, int partition = 0) {
  for (int first = 0; first < count; first += 100'000) {
    std::vector<output> records;
    for (int index = first; index < std::min(first + 100'000, count); ++index) {
      const int key = index % 1'000;
      records.push_back(
          {test.name, (key < 20 ? "slow" : "k") + std::to_string(key), std::string(100, 'v'), {}, partition});
    }
    test.cluster.produce(records);
  }
}

core::progress progress_of(scene& test, int partition = 0) {
  const auto found = test.cluster.committed(test.name, test.name).at(static_cast<std::size_t>(partition));
  return found ? core::from_metadata(found->offset, found->metadata).state : core::progress{};
}

bool has_parked_all(scene& test, int count, int partition = 0) {
  const core::progress stored = progress_of(test, partition);
  return stored.parked && stored.parked->next == count && stored.parked->lanes.size() == 20;
}

}  // namespace

TEST_CASE("20 keys wait while the rest of a million records finish within the budget, and catch up after a kill") {
  const bool is_exact = GENERATE(false, true);
  const int count = is_exact || is_sanitized ? 100'000 : 1'000'000;
  scene test;
  test.cluster.create_topic(test.name + "-out", 1);
  produce_for_tenants(test, count);
  const std::filesystem::path outage = test.directory / "outage";
  std::ofstream{outage}.flush();
  std::vector<std::string> command{
      bin_dir() / "tenants",  "-b", kafka_bootstrap(), "-G", test.name, "--topic", test.name, "--outage", outage, "-X",
      "group.instance.id=one"};
  if (is_exact) command.insert(command.end(), {"-X", "troupe.transactions=true", "--lane-prefix", "tenant "});

  process first{command, test.directory / "first.log"};
  REQUIRE(eventually([&] { return has_parked_all(test, count); }));
  CHECK(progress_of(test).next == 0);
  if (!is_sanitized) CHECK(first.peak_rss_bytes() < std::size_t{256} << 20U);
  first.signal(SIGKILL);
  first.wait();

  std::filesystem::remove(outage);
  const process second{command, test.directory / "second.log"};
  REQUIRE(test.catches_up());
  std::map<std::string, std::int64_t> last;
  std::int64_t seen = 0;
  std::int64_t out_of_order = 0;
  for (const auto& each : test.cluster.read_topic(test.name + "-out")) {
    const std::int64_t offset = std::stoll(each.value.value());
    const auto [before, is_first] = last.try_emplace(each.key.value(), offset % 1'000 - 1'000);
    out_of_order += std::exchange(before->second, offset) + 1'000 == offset ? 0 : 1;
    ++seen;
  }
  CHECK(seen == count);
  CHECK(out_of_order == 0);
}

TEST_CASE("the lanes of many partitions catch up, past what retention has deleted, which was foretold") {
  constexpr int partitions = 6;
  constexpr int count = 20'000;
  scene test{partitions, {{"retention.ms", "36000000"}}};
  for (int partition = 0; partition < partitions; ++partition) produce_for_tenants(test, count, partition);
  std::atomic<bool> is_down = true;
  std::atomic<int> caught_up = 0;
  consumer app{test.member()};
  app.route(test.name, [&](const record& r) {
    if (r.key().starts_with("slow") && is_down) return retry("later", 1h);
    caught_up += r.key().starts_with("slow") ? 1 : 0;
    return done;
  });
  app.start();
  for (int partition = 0; partition < partitions; ++partition) {
    REQUIRE(eventually([&] { return has_parked_all(test, count, partition); }));
  }
  REQUIRE(eventually([&] {
    const std::vector<parked_lane_snapshot> parked = app.snapshot().partitions.at(0).parked;
    return !parked.empty() && parked[0].retention_left > 9h && parked[0].retention_left < 10h;
  }));

  delete_records_before({test.name, 0}, count / 2);
  is_down = false;
  for (int partition = 0; partition < partitions; ++partition) {
    for (int head = 0; head < 20; ++head) app.wake(test.name, partition, head);
  }
  REQUIRE(test.catches_up());
  CHECK(caught_up == partitions * 400 - 200 + 20);  // The heads were in memory.
  CHECK(test.log.shows("retention has deleted"));
}

}  // namespace troupe::test
