// How long after librdkafka knows that a member has lost its partitions the last running handler is asked to stop.
#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <mutex>

#include "support/faulty_cluster.hpp"
#include "support/gate.hpp"

namespace {

using namespace troupe::test;
using steady = std::chrono::steady_clock;
using milliseconds = std::chrono::duration<double, std::milli>;

constexpr int handlers = 64;
constexpr int partitions = 8;

// librdkafka logs the loss from its own thread, as it sets the flag that says so.
struct loss_watch : spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& line) override {
    const std::string_view text{line.payload.data(), line.payload.size()};
    if (text.find("partition(s) lost:") != std::string_view::npos) known_at = std::min(known_at.load(), steady::now());
  }
  void flush_() override {}

  std::atomic<steady::time_point> known_at = steady::time_point::max();
};

milliseconds time_to_stop(const std::function<void(faulty_cluster&)>& expel) {
  faulty_cluster test{partitions};
  std::vector<troupe::output> records(handlers, {.topic = "in"});
  for (int number = 0; troupe::output & each : records) each.partition = number++ % partitions;
  test.cluster.produce(records);

  const auto watch = std::make_shared<loss_watch>();
  gate closed;
  std::atomic<int> stopped = 0;
  std::atomic<steady::time_point> last_stopped_at{};
  // The lease would stop them too, and sooner.
  troupe::settings config = test.member().set("debug", "cgrp").set("troupe.lease.ms", "60000");
  troupe::consumer app{config.log_to(std::make_shared<spdlog::logger>("bench", watch))};
  const auto handle = [&](const troupe::record&, troupe::context& ctx) {
    closed.pass(ctx.stop_token());
    if (++stopped == handlers) last_stopped_at = steady::now();
  };
  app.route("in", handle, {.ordering = troupe::ordering::none, .concurrency = handlers});
  app.start();
  if (!eventually([&] { return closed.arrivals() == handlers; })) throw std::runtime_error{"the calls did not start"};
  expel(test);
  if (!eventually([&] { return last_stopped_at.load() > watch->known_at.load(); })) {
    throw std::runtime_error{"the calls were not stopped by a loss"};
  }
  closed.open();
  test.broker.up();
  return last_stopped_at.load() - watch->known_at.load();
}

void measure(const char* cause, int rounds, const std::function<void(faulty_cluster&)>& expel) {
  std::vector<milliseconds> times(static_cast<std::size_t>(rounds));
  std::ranges::generate(times, [&] { return time_to_stop(expel); });
  std::ranges::sort(times);
  fmt::print("  {}: median {:.1f} ms, longest {:.1f} ms\n", cause, times[times.size() / 2].count(),
             times.back().count());
}

}  // namespace

int main(int argc, char** argv) {
  int rounds = 10;
  CLI::App flags{"Measures how soon handlers hear of a lost session"};
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  fmt::print("From librdkafka's knowing of a loss until all {} running calls have woken, on the embedded broker\n",
             handlers);
  measure("the group refuses a heartbeat", rounds, [](faulty_cluster& test) {
    test.broker.push_errors(troupe::kafka::request::heartbeat, troupe::kafka::broker_error::unknown_member_id);
  });
  measure("the session times out", rounds, [](faulty_cluster& test) { test.broker.down(); });
}
