#include "consumer/job_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <troupe/settings.hpp>

#include "actors/handler/messages.hpp"
#include "workers/spare_threads.hpp"

namespace troupe::runtime {
namespace {

// Troupe's own, and librdkafka's for a few brokers.
constexpr std::size_t own_threads = 64;
// For the jobs that are no calls, such as writing state.
constexpr std::size_t threads_for_chores = 8;
constexpr const char* fix_for_threads = "raise ulimit -u, or the container's pids.max";

// Calls get half of what is left, since each of librdkafka's clients has a thread for every broker.
std::size_t fit_to_threads(core::consumer_plan& plan) {
  const std::size_t wanted = core::most_calls(plan);
  const std::size_t spare = workers::spare_threads(own_threads + 2 * wanted);
  const std::size_t granted = (std::max(spare, own_threads) - own_threads) / 2;
  if (granted == wanted) return SIZE_MAX;
  std::size_t calls = plan.sinks.size();
  for (core::route_plan& route : plan.routes) {
    const std::size_t own = std::max<std::size_t>(static_cast<std::size_t>(route.concurrency) * granted / wanted, 1);
    calls += own;
    if (std::cmp_equal(own, route.concurrency)) continue;
    plan.log({log_level::warning,
              fmt::format("{}: this process may start only {} more threads, so concurrency is {} and not {}; {}",
                          route.name, spare, own, route.concurrency, fix_for_threads)});
    route.concurrency = static_cast<int>(own);
  }
  return std::max(calls, granted) + threads_for_chores;
}

}  // namespace

void require_threads() {
  const std::size_t spare = workers::spare_threads(own_threads);
  if (spare == own_threads) return;
  throw settings_error{{fmt::format("this process may start only {} more threads, and a consumer needs {}; {}", spare,
                                    own_threads, fix_for_threads)}};
}

job_runner::job_runner(core::consumer_plan& plan)
    : background_{plan.tuning.shutdown_timeout / 20}, threads_{fit_to_threads(plan)} {}

// The task may outlive this object, so it shares nothing with it.
void job_runner::run(core::job work, const core::message_sender& actors) {
  const std::shared_ptr<void> hold = work.reply_to ? nullptr : background_.hold();
  const bool at_once = work.stops_calls;
  auto task = [hold, actors, work = std::move(work)]() mutable -> std::function<void()> {
    const core::time_point began = std::chrono::steady_clock::now();
    core::attempt result = std::exchange(work.work, nullptr)();
    if (!work.reply_to) return nullptr;
    auto done =
        std::make_shared<core::job_done>(core::job_done{std::move(result), std::chrono::steady_clock::now() - began});
    return [actors, to = work.reply_to, done] { actors.send(to, std::move(*done)); };
  };
  at_once ? threads_.run_at_once(std::move(task)) : threads_.run(std::move(task));
}

}  // namespace troupe::runtime
