// Whole processes under load, with signals, on Apache Kafka.
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <set>
#include <sstream>

#include "kafka/tools/embedded_broker.hpp"
#include "support/catch.hpp"
#include "support/scribe.hpp"

namespace troupe::test {
namespace {

// Each record is handled once and in order, unless its value is one that always fails; then it is dead-lettered once.
void check_every_record(scene& test) {
  const tally result{test};
  std::multiset<std::string> doomed;
  std::set<place> sound;
  test.cluster.for_each_record(test.name, [&](const kafka::stored_record& each) {
    const std::string order = each.value->substr(0, each.value->find(' '));
    if (order == "throw" || order == "reject" || order == "hang") {
      doomed.insert(*each.value);
    } else {
      sound.emplace(each.partition, each.offset);
    }
  });
  std::multiset<std::string> dead;
  test.cluster.for_each_record(test.dead_letters, [&](const kafka::stored_record& each) { dead.insert(*each.value); });
  fmt::print("{} handled, {} dead-lettered\n", result.handled.size(), dead.size());
  CHECK((result.handled == sound));
  CHECK((dead == doomed));
  CHECK(result.repeated == 0);
  CHECK(result.out_of_order == 0);
}

// The LAG column of Kafka's own tool.
strings lags_by_kafka(const scene& test) {
  std::istringstream table{
      run_kafka_tool("consumer.group.ConsumerGroupCommand", {"--describe", "--group", test.name}, test.directory)};
  strings lags;
  for (std::string line; std::getline(table, line);) {
    std::istringstream row{line};
    const strings cells{std::istream_iterator<std::string>{row}, {}};
    if (cells.size() > 5 && cells[0] == test.name) lags.push_back(cells[5]);
  }
  return lags;
}

}  // namespace

TEST_CASE("200000 records from kcat are handled in order or dead-lettered, though handlers throw, hang and reject") {
  scene test{6};
  {
    const std::vector<std::pair<int, std::string>> one_in{
        {40'009, "hang"}, {30'011, "block-once"}, {10'007, "hang-once"},
        {997, "throw"},   {499, "reject"},        {101, "throw-once"},
        {1, "fine"}};
    std::ofstream file{test.directory / "input"};
    for (int number = 1; number <= 200'000; ++number) {
      const auto order = std::ranges::find_if(one_in, [&](const auto& each) { return number % each.first == 0; });
      file << 'k' << number % 1'000 << ':' << order->second << ' ' << number << '\n';
    }
  }
  run({"kcat", "-P", "-b", kafka_bootstrap(), "-t", test.name, "-K:", "-l", test.directory / "input"}, test.directory);
  process member = start_scribe(test, "member", {"--concurrency", "16", "--deadline-ms", "2000"});
  REQUIRE(test.catches_up());
  check_every_record(test);
  CHECK(lags_by_kafka(test) == strings(6, "0"));
  member.signal(SIGTERM);
  CHECK(member.wait() == 0);
}

TEST_CASE("exactly the records that fail are dead-lettered, be they one in ten or 5000 in a row") {
  scene test;
  const bool in_a_row = GENERATE(false, true);
  test.produce(20'000, 500, [&](int number) {
    const bool bad = in_a_row ? number >= 5'000 && number < 10'000 : number % 10 == 0;
    return fmt::format("{} {}", !bad ? "fine" : in_a_row ? "reject" : "throw", number);
  });
  process member = start_scribe(test, "member", {"--concurrency", "4"});
  REQUIRE(test.catches_up());
  check_every_record(test);
  CHECK(member.running());
}

TEST_CASE("a join and then SIGTERM under load lose and repeat nothing, and SIGKILL loses nothing") {
  const auto [protocol, signal] = GENERATE(table<std::string, int>({{"heartbeat.interval.ms=200", SIGTERM},
                                                                    {"partition.assignment.strategy=range", SIGTERM},
                                                                    {"group.protocol=consumer", SIGTERM},
                                                                    {"session.timeout.ms=3000", SIGKILL}}));
  CAPTURE(protocol, signal);
  scene test{6};
  const strings flags{"--concurrency", "64", "--work-ms", "10", "-X", protocol};
  std::size_t produced = 0;
  // Keeps a backlog, however long each step takes, so that every step happens under load.
  const auto under_load = [&](const std::function<bool()>& condition) {
    return eventually([&] {
      if (produced - tally{test}.handled.size() < 10'000) {
        test.produce(10'000, 1'000, [](int number) { return number % 50 == 0 ? "throw-once" : "fine"; });
        produced += 10'000;
      }
      return condition();
    });
  };
  const auto handles_more = [&] {
    return under_load([&, goal = tally{test}.handled.size() + 3'000] { return tally{test}.handled.size() > goal; });
  };

  process first = start_scribe(test, "first", flags);
  REQUIRE(handles_more());
  process second = start_scribe(test, "second", flags);
  REQUIRE(under_load([&] { return second.printed().find("assigned") != std::string::npos; }));
  REQUIRE(handles_more());
  first.signal(signal);
  CHECK(first.wait() == (signal == SIGTERM ? 0 : 128 + SIGKILL));
  REQUIRE(test.catches_up());

  const tally result{test};
  fmt::print("{}, signal {}: {} produced, {} lost, {} repeated\n", protocol, signal, produced,
             produced - result.handled.size(), result.repeated);
  CHECK(result.handled.size() == produced);
  CHECK(result.out_of_order == 0);
  if (signal == SIGTERM) CHECK(result.repeated == 0);
}

TEST_CASE("of 100000 records at concurrency 64, exactly the three that abort the process are dead-lettered") {
  scene test{6};
  const std::set<int> killers{17, 48'271, 99'999};
  test.produce(100'000, 1'000,
               [&](int number) { return fmt::format("{} {}", killers.contains(number) ? "abort" : "fine", number); });
  // A static member takes its own place at once, so no death has to wait for a session to end.
  strings command = scribe_command(test, {"--concurrency", "64", "-X", "group.instance.id=only"});
  command.insert(
      command.begin(),
      {"bash", "-c", R"(ulimit -c 0; until setpriv --pdeathsig KILL "$@"; do echo "ended with $?"; done)", "loop"});
  const process loop{command, test.directory / "loop"};
  REQUIRE(eventually([&] { return test.lag() == 0; }, 280s));

  std::set<std::string> dead;
  test.cluster.for_each_record(test.dead_letters, [&](const kafka::stored_record& each) {
    dead.insert(*each.value);
    CHECK(std::ranges::count(each.headers, header{"kafka_dlt-exception-fqcn", "troupe::quarantine"}) == 1);
  });
  const strings around_deaths = absl::StrSplit(loop.printed(), "ended with 134");
  const tally result{test};
  fmt::print("{} deaths, {} handled, {} repeated\n", around_deaths.size() - 1, result.handled.size(), result.repeated);
  CHECK(dead == std::set<std::string>{"abort 17", "abort 48271", "abort 99999"});
  CHECK(result.handled.size() == 99'997);
  CHECK(result.out_of_order == 0);
  CHECK(around_deaths.size() - 1 <= 6 * killers.size());
}

TEST_CASE("a blocked handler with a backlog of 1 GB stays under 256 MB, and other routes keep running", "[heavy]") {
  scene test{6};
  const std::string other = test.name + "-other";
  test.cluster.create_topic(other);
  test.produce(1'000'000, 10'000, [](int) { return "block " + std::string(1'024, 'x'); });
  process member = start_scribe(test, "member", {"--topic", other});
  REQUIRE(prints(member, "blocked"));
  // Each round takes at least one commit interval, in which an unbounded consumer would go on fetching.
  for (std::int64_t round = 1; round <= 6; ++round) {
    test.cluster.produce(std::vector<output>(10'000, {.topic = other, .key = "k", .value = "fine"}));
    REQUIRE(commits(test.cluster, test.name, {other, 0}, round * 10'000));
  }
  fmt::print("peak RSS: {} MB\n", member.peak_rss_bytes() / 1'000'000);
  CHECK(member.peak_rss_bytes() < 256'000'000);
  CHECK(test.lag() == 1'000'000);
}

TEST_CASE("a blocked handler does not outlast the shutdown timeout, or a second signal") {
  scene test;
  const bool impatient = GENERATE(false, true);
  test.produce(2, 2, [](int number) { return number == 0 ? "fine" : "block"; });
  process member = start_scribe(
      test, "member", {"-X", impatient ? "troupe.shutdown.timeout.ms=600000" : "troupe.shutdown.timeout.ms=3000"});
  REQUIRE(prints(member, "blocked"));
  member.signal(SIGTERM);
  REQUIRE(prints(member, "stopping"));
  if (impatient) REQUIRE(eventually([&] { return member.signal(SIGINT), !member.running(); }));
  CHECK(member.wait() == (impatient ? 128 + SIGINT : 0));
  if (!impatient) CHECK(test.lag() == 1);
}

}  // namespace troupe::test
