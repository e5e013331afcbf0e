// A consumer within the memory, the threads and the log that its process is given, and the commits that brokers take.
// On Apache Kafka.
#include <fmt/format.h>
#include <pthread.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "support/catch.hpp"
#include "support/gate.hpp"
#include "support/records.hpp"
#include "support/scribe.hpp"

namespace troupe::test {
namespace {

constexpr std::size_t most_rss = 256'000'000;

// The limit counts all of a user's threads, and root has none. So the member is a user of its own.
process start_with_threads(const scene& test, int threads, strings flags) {
  strings command = scribe_command(test, std::move(flags));
  command.insert(command.begin(), {"prlimit", fmt::format("--nproc={}", threads)});
  if (geteuid() == 0) {
    std::filesystem::permissions(test.directory, std::filesystem::perms::all);
    const std::string user = std::to_string(1'000'000 + getpid());
    command.insert(command.begin(), {"setpriv", "--reuid", user, "--inh-caps", "+dac_override", "--ambient-caps",
                                     "+dac_override", "--pdeathsig", "KILL"});
  } else {
    command.insert(command.begin(), {"unshare", "--map-current-user"});
  }
  return process{command, test.directory / fmt::format("member-{}", threads)};
}

}  // namespace

TEST_CASE("a backlog of well-compressed records stays under 256 MB", "[heavy]") {
  scene test{6};
  test.cluster = kafka::cluster_client{{{"bootstrap.servers", kafka_bootstrap()}, {"compression.type", "zstd"}}};
  std::string envelope;
  for (int field = 0; envelope.size() < 15'000; ++field) {
    envelope += fmt::format(R"({{"type":"string","optional":true,"field":"column_{}"}},)", field);
  }
  const int varying = GENERATE(0, 300);
  const std::string bytes = noise(100'000);
  test.produce(48'000, 1'000, [&](int number) {
    return fmt::format("fine {}{}", envelope,
                       bytes.substr(static_cast<std::size_t>(number), static_cast<std::size_t>(varying)));
  });
  process member = start_scribe(test, "member", {"--work-ms", "10", "--concurrency", "32"});
  REQUIRE(eventually([&] { return tally{test}.handled.size() > 15'000; }));
  fmt::print("peak RSS: {} MB\n", member.peak_rss_bytes() / 1'000'000);
  CHECK(member.peak_rss_bytes() < most_rss);
  CHECK(tally{test}.out_of_order + tally{test}.repeated == 0);
}

TEST_CASE("1000 outputs of 1 KB for each record stay under 256 MB, on 64 partitions at concurrency 64", "[heavy]") {
  scene test{64};
  test.cluster.create_topic(test.name + "-out", 4);
  test.produce(640, 640, [](int) { return "fan-out"; });
  process member = start_scribe(test, "member",
                                {"--concurrency", "64", "--work-ms", "10", "-X",
                                 GENERATE("troupe.transactions=false", "troupe.transactions=true")});
  REQUIRE(test.catches_up());
  fmt::print("peak RSS: {} MB\n", member.peak_rss_bytes() / 1'000'000);
  CHECK(member.peak_rss_bytes() < most_rss);
  CHECK(tally{test}.handled.size() == 640);
}

// A coordinator writes the group's id into the record of each partition.
TEST_CASE("a commit of more than 1 MiB is split", "[heavy]") {
  scene test{200};
  const std::string group = test.name + std::string(6'000, 'g');
  test.produce(1, 1, [](int) { return ""; });
  std::atomic<int> calls = 0;
  consumer app{test.member().set("group.id", group).set("troupe.transactions", GENERATE("false", "true"))};
  app.route(test.name, [&](const record&) { ++calls; });
  app.start();
  CHECK(eventually([&] {
    return std::ranges::all_of(test.cluster.committed(group, test.name),
                               [](const auto& each) { return each.has_value(); });
  }));
  CHECK(eventually([&] { return calls == 1; }));
}

TEST_CASE("with too few threads, a consumer says so and ends") {
  const scene test;
  for (const int threads : {1, 2, 3, 5, 8, 13, 21, 34, 55}) {
    CAPTURE(threads);
    process member = start_with_threads(test, threads, {});
    CHECK(member.wait() == 2);
    CHECK_THAT(member.printed(), Catch::Matchers::ContainsSubstring("raise ulimit -u"));
  }
}

TEST_CASE("with fewer threads than its concurrency, a consumer runs on those, and its calls can be stopped") {
  scene test{3};
  test.produce(2'000, 1'000, [](int number) { return number % 20 == 0 ? "hang-once" : "fine"; });
  process member = start_with_threads(test, 100, {"--concurrency", "500", "--deadline-ms", "200"});
  REQUIRE(test.catches_up());
  CHECK(tally{test}.handled.size() == 2'000);
  CHECK(prints(member, "and not 500; raise ulimit -u"));
  member.signal(SIGTERM);
  CHECK(member.wait() == 0);
}

TEST_CASE("a logger of the user's that blocks stops neither the handlers nor the shutdown") {
  struct blocked_sink final : spdlog::sinks::base_sink<std::mutex> {
    void sink_it_(const spdlog::details::log_msg& /*line*/) override { door.pass({}); }  // NOLINT(*-naming)
    void flush_() override {}                                                            // NOLINT(*-naming)
    gate door;
  };
  const auto sink = std::make_shared<blocked_sink>();
  scene test;
  test.produce(20'000, 10, numbered);
  consumer app{
      test.member().set("troupe.shutdown.timeout.ms", "3000").log_to(std::make_shared<spdlog::logger>("own", sink))};
  app.route(test.name, [](const record&, context& ctx) { ctx.log(log_level::info, "handled"); }, {.concurrency = 4});
  app.start();
  CHECK(test.catches_up());
  app.stop();
  CHECK(app.wait() == 0);
  CHECK(sink->door.arrivals() == 1);
  sink->door.open();
}

TEST_CASE("handlers and sinks are copied only where they are declared, and on the threads of calls") {
  struct copy_spy {
    explicit copy_spy(std::function<void()> on_copy) : tell{std::move(on_copy)} {}
    copy_spy(const copy_spy& other) : tell{other.tell} { tell(); }
    copy_spy& operator=(const copy_spy&) = delete;
    void operator()(const record& /*any*/) const {}
    void operator()(std::span<const int> /*any*/) const {}
    std::function<void()> tell;
  };
  std::mutex mutex;
  std::set<std::string> threads;
  const copy_spy spy{[&, own = std::this_thread::get_id()] {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    const std::lock_guard lock{mutex};
    if (std::this_thread::get_id() != own) threads.emplace(name.data());
  }};
  scene test;
  test.produce(1, 1, numbered);
  consumer app{test.member()};
  std::ignore = app.sink<int>("numbers", spy);
  app.route(test.name, spy, {.scope = GENERATE(scope::shared, scope::per_partition)});
  app.start();
  REQUIRE(test.catches_up());
  const std::lock_guard lock{mutex};
  CHECK(threads == std::set<std::string>{"troupe-call"});
}

}  // namespace troupe::test
