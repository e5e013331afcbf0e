// Bills the JSON orders of a topic through a flaky payment service.
#include <fmt/format.h>

#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <thread>
#include <troupe/troupe.hpp>

#include "samples/orders/pipeline.hpp"

namespace {

using namespace std::chrono_literals;

/// Prints a line of JSON about `app` whenever it would differ from the last.
void report_status(const std::stop_token& stop, const troupe::consumer& app) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::string last;
  while (!stop.stop_requested()) {
    std::condition_variable_any{}.wait_for(lock, stop, 100ms, [] { return false; });
    const troupe::snapshot now = app.snapshot();
    std::uint64_t restarts = 0;
    for (const auto& each : now.supervisors) restarts += each.restarts;
    const auto line = fmt::format(R"({{"partitions":{},"restarts":{}}})", now.partitions.size(), restarts);
    if (line != last) std::cout << line << '\n' << std::flush;
    last = line;
  }
}

/// Says so if the value of `flag` is out of range.
bool is_within(std::string_view flag, double value, double most) {
  if (value >= 0 && value <= most) return true;
  fmt::print(stderr, "orders: {} must be from 0 to {}, not {}\n", flag, most, value);
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  orders::pipeline_options options;
  auto latency_ms = static_cast<int>(options.faults.latency.count());
  bool status = false;
  auto settings = troupe::settings::from_args(
      argc, argv,
      {
          {"--topic", &options.orders_topic, "The topic of orders; bad ones go to TOPIC-dlt"},
          {"--invoices", &options.invoices_topic, "The topic for invoices"},
          {"--archive", &options.archive, "The JSON Lines file that invoices are appended to"},
          {"--concurrency", &options.concurrency, "How many orders are billed at once"},
          {"--latency-ms", &latency_ms, "How long a call to the gateway takes"},
          {"--timeout-rate", &options.faults.timeout_rate, "The share of calls that time out and are retried"},
          {"--crash-rate", &options.faults.crash_rate, "The share of calls that crash their handler"},
          {"--status", &status, "Print the partition and restart counts as JSON when they change"},
      });
  if (!is_within("--latency-ms", latency_ms, 60'000) || !is_within("--timeout-rate", options.faults.timeout_rate, 1) ||
      !is_within("--crash-rate", options.faults.crash_rate, 1)) {
    return 2;
  }
  options.faults.latency = std::chrono::milliseconds{latency_ms};

  troupe::consumer app{settings.set_default("group.id", "billing")};
  orders::declare_pipeline(app, options);
  const auto reporter = status ? std::jthread{report_status, std::cref(app)} : std::jthread{};
  return app.run();
}
