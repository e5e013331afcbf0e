// How closely a group's limit holds while its members come and go, and how soon a pause takes hold on all of them.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <deque>
#include <sstream>
#include <thread>

#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr int limit = 300;
constexpr int partitions = 12;

milliseconds time_of_day() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

// Members are processes with the default settings. Each prints the time of every call.
class group {
 public:
  // Each partition has two thirds as many records as the one before, so the last ones soon run dry.
  explicit group(int records) {
    std::vector<troupe::output> all;
    for (int partition = 0, count = records / 3; partition < partitions; ++partition, count = count * 2 / 3) {
      for (int number = 0; number < count; ++number) {
        all.push_back(
            {.topic = test_.name, .key = troupe::test::numbered(number), .value = "v", .partition = partition});
      }
    }
    test_.cluster.produce(all);
  }
  group(const group&) = delete;
  group& operator=(const group&) = delete;
  ~group() {
    members_.clear();
    test_.cluster.delete_topic("troupe-control-for-" + test_.name);
  }

  void start(int work_ms = 0) {
    members_.emplace_back(std::vector<std::string>{troupe::test::bin_dir() / "steered", "-b", kafka_bootstrap(), "-G",
                                                   test_.name, "--topic", test_.name, "--work-ms",
                                                   std::to_string(work_ms), "-X", "troupe.log.level=off"},
                          test_.directory / fmt::format("member-{}", members_.size()));
  }
  // To the running member that has made the most calls.
  void signal_busiest(int number) {
    const auto output = [](troupe::test::process& each) { return each.running() ? each.printed().size() : 0; };
    std::ranges::max_element(members_, {}, output)->signal(number);
  }

  void steer(const std::string& command, const std::vector<std::string>& more = {}) {
    std::vector<std::string> words{troupe::test::bin_dir() / "troupe", command, test_.name, test_.name};
    words.insert(words.end(), more.begin(), more.end());
    words.insert(words.end(), {"-b", kafka_bootstrap(), "--timeout", "60"});
    troupe::test::run(words, test_.directory);
  }

  [[nodiscard]] std::vector<milliseconds> calls() const {
    std::vector<milliseconds> times;
    for (const troupe::test::process& each : members_) {
      std::istringstream lines{each.printed()};
      for (std::int64_t partition = 0, offset = 0, time = 0; lines >> partition >> offset >> time;)
        times.emplace_back(time);
    }
    std::ranges::sort(times);
    return times;
  }

 private:
  troupe::test::scene test_{partitions};
  std::deque<troupe::test::process> members_;
};

void hold_limit(group& members, std::chrono::seconds length) {
  const auto began = std::chrono::steady_clock::now();
  const milliseconds first = time_of_day();
  const auto at_sixth = [&](int sixth) { std::this_thread::sleep_until(began + milliseconds{length} * sixth / 6); };
  at_sixth(1);
  members.signal_busiest(SIGTERM);
  at_sixth(2);
  members.start();
  at_sixth(3);
  members.signal_busiest(SIGKILL);
  at_sixth(4);
  members.start();
  at_sixth(6);

  std::vector<int> each_second(static_cast<std::size_t>(length.count()));
  int total = 0;
  for (const milliseconds time : members.calls()) {
    if (time < first || time >= first + length) continue;
    ++each_second[static_cast<std::size_t>((time - first) / 1s)];
    ++total;
  }
  const double rate = total / static_cast<double>(length.count());
  fmt::print("A limit of {}/s: {:.1f}/s over {} s ({:+.1f}%), and at most {} in a second\n  each second: {}\n", limit,
             rate, length.count(), (rate / limit - 1) * 100, std::ranges::max(each_second),
             fmt::join(each_second, " "));
}

void time_pauses(group& members, int rounds, std::string_view which) {
  std::vector<std::int64_t> last_calls;
  std::vector<std::int64_t> commands;
  for (int round = 0; round < rounds; ++round) {
    const milliseconds began = time_of_day();
    members.steer("pause");
    commands.push_back((time_of_day() - began).count());
    std::this_thread::sleep_for(2s);
    last_calls.push_back((members.calls().back() - began).count());
    members.steer("resume");
    std::this_thread::sleep_for(2s);
  }
  fmt::print("From the start of `troupe pause` {}, in ms:\n  to the last call of any member: {}\n  to its exit: {}\n",
             which, fmt::join(last_calls, " "), fmt::join(commands, " "));
}

}  // namespace

int main(int argc, char** argv) {
  int length = 60;
  int pauses = 10;
  CLI::App flags{"Measures a group's rate limit through a stop, a crash and two starts, and then its pauses"};
  flags.add_option("--seconds", length, "How long the limit is measured")->check(CLI::Range(6, 3'600));
  flags.add_option("--pauses", pauses, "How many pauses are timed")->check(CLI::Range(1, 100));
  CLI11_PARSE(flags, argc, argv);

  for (int round = 0; round < 3; ++round) {
    group fresh{200'000};
    for (int count = 0; count < 3; ++count) fresh.start(10);
    std::this_thread::sleep_for(10s + round * 167ms);  // Members look for the topic twice a second.
    time_pauses(fresh, 1, "that creates the control topic");
  }

  group members{2 * limit * (length + 4 * pauses + 30)};
  members.steer("limit", {std::to_string(limit), "--force"});
  for (int count = 0; count < 3; ++count) members.start();
  std::this_thread::sleep_for(10s);
  hold_limit(members, std::chrono::seconds{length});
  time_pauses(members, pauses, "with the topic there");
}
