// What is known of a topic's limits, of the size of fetches, and of threads.
#include <future>

#include "core/attempt/topic_rules.hpp"
#include "kafka/consumer/fetch_sizer.hpp"
#include "support/catch.hpp"
#include "workers/thread_pool.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

// Fetches this often from a backlog that unpacks to `expansion` times its size. Returns what a partition then gives.
std::int64_t size_after(fetch_sizer& sizer, int fetches, std::int64_t expansion, time_point now = {}) {
  const auto size = [&] { return (1 << 20) / sizer.divisor(); };
  for (; fetches > 0; --fetches) sizer.observe({4 * size(), 1, 4 * size() * expansion}, now);
  return size();
}

}  // namespace

TEST_CASE("a topic's limits refuse an output only while they are fresh, and never for its size") {
  wall_time now{1'000'000h};
  topic_rules rules{[&] { return now; }};
  const auto aged = [&](std::chrono::milliseconds age) {
    return rules.foresee(packed_output{output{.topic = "out", .key = "k", .timestamp = timestamp{1'000'000h} - age}});
  };
  CHECK(aged(0ms) == forecast::doubtful);
  rules.learn("out", topic_limits{1'000, true, 24h, 1h});
  CHECK(aged(0ms) == forecast::taken);
  CHECK(aged(24h) == forecast::doubtful);
  CHECK(aged(25h) == forecast::too_old);
  CHECK(aged(-1h) == forecast::doubtful);
  CHECK(aged(-2h) == forecast::too_new);
  CHECK(rules.foresee(packed_output{output{"out"}}) == forecast::lacks_key);
  CHECK(rules.foresee(packed_output{output{"out", "k", std::string(1'000, 'x')}}) == forecast::doubtful);
  now += topic_rules::lifetime;
  CHECK(rules.foresee(packed_output{output{"out"}}) == forecast::doubtful);
  rules.learn("out", topic_limits{});
  CHECK(aged(-900'000h) == forecast::taken);
}

TEST_CASE("a topic whose limits cannot be read is known by what it takes") {
  topic_rules rules{[] { return wall_time{}; }};
  rules.learn("out", std::nullopt);
  CHECK(rules.foresee(packed_output{output{"out", "k"}}) == forecast::taken);
  for (const output& unusual : {output{"out"}, output{"out", "k", std::string(50'000, 'x')}}) {
    CHECK(rules.foresee(packed_output{unusual}) == forecast::doubtful);
    rules.note_taken(packed_output{unusual});
    rules.learn("out", std::nullopt);
    CHECK(rules.foresee(packed_output{unusual}) == forecast::taken);
  }
}

TEST_CASE("fetches begin small, and follow what they unpack to") {
  fetch_sizer sizer{1 << 20, 8 << 20};
  CHECK(size_after(sizer, 7, 1) == 16 << 10);
  CHECK(size_after(sizer, 1, 1) == 1 << 20);
  CHECK(size_after(sizer, 100, 16) == 1 << 20);
  CHECK(size_after(sizer, 20, 200) <= 64 << 10);
  CHECK(size_after(sizer, 100, 1) <= 64 << 10);
  CHECK(size_after(sizer, 20, 1, time_point{1h}) == 1 << 20);
}

TEST_CASE("a stop request gets a thread though calls have all that the pool may start") {
  const auto released = std::make_shared<std::promise<void>>();
  const auto finished = std::make_shared<std::promise<void>>();
  const std::shared_future<void> release = released->get_future();
  const std::future<void> finish = finished->get_future();
  workers::thread_pool pool{1};
  pool.run([release] { return release.wait(), nullptr; });
  pool.run([finished] { return finished->set_value(), nullptr; });
  CHECK(finish.wait_for(0s) == std::future_status::timeout);
  pool.run_at_once([released] { return released->set_value(), nullptr; });
  CHECK(finish.wait_for(2min) == std::future_status::ready);
}

}  // namespace troupe::core
