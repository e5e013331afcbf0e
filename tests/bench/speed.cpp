// Ratios, each within one run: a no-op handler against a bare librdkafka loop, 64 actors against one, and a route
// beside a hung one against itself alone.
#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <ctime>
#include <future>
#include <thread>

#include "support/gate.hpp"
#include "support/ratios.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;
using seconds = std::chrono::duration<double>;

struct measure {
  double per_second;
  double cpu_ns_each;
};

// Times `count` records from the end of the first, so joining the group is left out.
class meter {
 public:
  explicit meter(std::int64_t count) : count_{count} {}

  // `seen` counts from 1.
  void mark(std::int64_t seen) {
    if (seen == 1) {
      began_ = std::chrono::steady_clock::now();
      cpu_began_ = std::clock();
    } else if (seen == count_) {
      const auto records = static_cast<double>(count_ - 1);
      const double cpu = static_cast<double>(std::clock() - cpu_began_) / CLOCKS_PER_SEC;
      result_.set_value({records / seconds{std::chrono::steady_clock::now() - began_}.count(), cpu * 1e9 / records});
    }
  }

  measure await() { return result_.get_future().get(); }

 private:
  std::int64_t count_;
  std::chrono::steady_clock::time_point began_;
  std::clock_t cpu_began_ = 0;
  std::promise<measure> result_;
};

std::string fresh_group(const scene& test) {
  static int runs = 0;
  return fmt::format("{}-{}", test.name, ++runs);
}

// librdkafka's defaults, except that it fetches again at once: by default it would stall for a second at a time.
measure bare_loop(const scene& test, std::int64_t count) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [key, value] : troupe::kafka::properties{{"bootstrap.servers", kafka_bootstrap()},
                                                            {"group.id", fresh_group(test)},
                                                            {"auto.offset.reset", "earliest"},
                                                            {"fetch.wait.max.ms", "50"},
                                                            {"fetch.queue.backoff.ms", "2"}}) {
    rd_kafka_conf_set(conf, key.c_str(), value.c_str(), nullptr, 0);
  }
  const std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> client{rd_kafka_new(RD_KAFKA_CONSUMER, conf, nullptr, 0),
                                                                  rd_kafka_destroy};
  const std::unique_ptr<rd_kafka_topic_partition_list_t, void (*)(rd_kafka_topic_partition_list_t*)> topics{
      rd_kafka_topic_partition_list_new(1), rd_kafka_topic_partition_list_destroy};
  rd_kafka_topic_partition_list_add(topics.get(), test.name.c_str(), RD_KAFKA_PARTITION_UA);
  rd_kafka_poll_set_consumer(client.get());
  rd_kafka_subscribe(client.get(), topics.get());

  meter timer{count};
  for (std::int64_t seen = 0; seen < count;) {
    rd_kafka_message_t* message = rd_kafka_consumer_poll(client.get(), 100);
    if (message == nullptr) continue;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) timer.mark(++seen);
    rd_kafka_message_destroy(message);
  }
  return timer.await();
}

enum class after : std::uint8_t { joining, full_mailboxes };

// They are full, or hold all that there is, once two snapshots a commit apart agree.
void await_full_mailboxes(const troupe::consumer& app) {
  for (std::size_t last = 0, held = 0; held == 0 || held != last;) {
    std::this_thread::sleep_for(1'100ms);
    last = std::exchange(held, 0);
    for (const auto& each : app.snapshot().partitions) held += each.held_records;
  }
}

// Troupe's defaults. A second route reads `hung`, if that is given, and none of its 64 calls ever ends.
measure troupe_loop(const scene& test, std::int64_t count, std::chrono::milliseconds work, int concurrency,
                    after start = after::joining, const scene* hung = nullptr) {
  troupe::test::gate door;
  meter timer{count};
  std::atomic<std::int64_t> seen = 0;
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap())
      .set("group.id", fresh_group(test))
      .set("troupe.log.level", "warning");
  troupe::consumer app{config};
  const auto handle = [&](const troupe::record&) {
    if (work > 0ms) std::this_thread::sleep_for(work);
    timer.mark(++seen);
  };
  app.route(test.name, handle, {.concurrency = concurrency});
  if (hung != nullptr) {
    app.route(hung->name, [&](const troupe::record&, troupe::context& ctx) { door.pass(ctx.stop_token()); },
              {.concurrency = 64});
  }
  if (start == after::full_mailboxes) app.pause(test.name);
  app.start();
  if (start == after::full_mailboxes) await_full_mailboxes(app);
  app.resume(test.name);
  const measure result = timer.await();
  app.stop();
  door.open();
  return result;
}

template <class Baseline, class Contender>
void compare(const char* baseline_name, Baseline baseline, const char* name, Contender contender, int rounds) {
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const measure base = baseline();
    const measure ours = contender();
    ratios.push_back(ours.per_second / base.per_second);
    fmt::print("  {}: {:9.0f}/s, {:6.0f} ns CPU each | {}: {:9.0f}/s, {:6.0f} ns CPU each | {:.2f}x\n", baseline_name,
               base.per_second, base.cpu_ns_each, name, ours.per_second, ours.cpu_ns_each, ratios.back());
  }
  troupe::test::print_median(ratios);
}

std::string hundred_bytes(int /*number*/) { return std::string(100, 'v'); }

}  // namespace

int main(int argc, char** argv) {
  int records = 5'000'000;
  int rounds = 5;
  CLI::App flags{"Measures Troupe against a bare librdkafka loop, and against itself"};
  flags.add_option("--records", records, "For the no-op handler")->check(CLI::Range(2, 100'000'000));
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  fmt::print("A no-op handler: {} records of 100 bytes, 1000 keys, 6 partitions\n", records);
  scene wide{6};
  wide.produce(records, 1'000, hundred_bytes);
  bare_loop(wide, records);  // Warms the broker up.
  compare(
      "bare", [&] { return bare_loop(wide, records); }, "troupe", [&] { return troupe_loop(wide, records, 0ms, 1); },
      rounds);

  fmt::print("A handler that takes 10 ms: 1000 keys, 1 partition\n");
  scene narrow{1};
  narrow.produce(20'000, 1'000, hundred_bytes);
  compare(
      "1 actor", [&] { return troupe_loop(narrow, 200, 10ms, 1); }, "64 actors",
      [&] { return troupe_loop(narrow, 20'000, 10ms, 64); }, rounds);

  fmt::print("Each of those again, beside a route whose threads are hung and whose mailboxes are full\n");
  scene hung{6};
  hung.produce(2'000'000, 1'000, hundred_bytes);
  const auto beside = [&](const scene& test, std::int64_t count, std::chrono::milliseconds work, int concurrency) {
    compare(
        "alone", [&] { return troupe_loop(test, count, work, concurrency, after::full_mailboxes); }, "beside",
        [&] { return troupe_loop(test, count, work, concurrency, after::full_mailboxes, &hung); }, rounds);
  };
  beside(wide, records, 0ms, 1);
  beside(narrow, 20'000, 10ms, 64);
}
