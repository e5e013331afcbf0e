// Small parts with rules of their own: waits, credit, hand-off sizes, the log's filter and the handler concepts.
#include <troupe/troupe.hpp>

#include "actors/dispatcher/handoff_sizer.hpp"
#include "core/mailbox/budget.hpp"
#include "kafka/consumer/pace_watch.hpp"
#include "kafka/consumer/pin_estimate.hpp"
#include "observe/log/log_filter.hpp"
#include "support/catch.hpp"
#include "workers/within.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

struct writes_ints {
  void write(std::span<const int> /*batch*/) {}
};

struct stops_with_partition {
  void on_stop(const topic_partition& served);
};
class stops_in_private {
  void on_stop();
};
struct starts_with_outcome final {
  outcome on_start();
};

static_assert(detail::hooks_fit<writes_ints> && detail::hooks_fit<void (*)(const record&)>);
static_assert(!detail::hooks_fit<stops_with_partition> && !detail::hooks_fit<stops_in_private>);
static_assert(!detail::hooks_fit<starts_with_outcome>);
static_assert(handler<void (*)(const record&)>);
static_assert(handler<outcome (*)(const record&, context&)>);
static_assert(!handler<bool (*)(const record&)>, "false would look like a failure, and be taken for success");
static_assert(!handler<void (*)(std::string)>);
static_assert(!handler<spawner<writes_ints>>);
static_assert(sink_of<spawner<writes_ints>, int> && !sink_of<spawner<writes_ints>, double>);

}  // namespace

TEST_CASE("a backoff doubles up to its limit, less at most a fifth, and never overflows") {
  CHECK(backoff_after(1, {100ms, 1s}, 0) == 100ms);
  CHECK(backoff_after(4, {100ms, 1s}, 0) == 800ms);
  CHECK(backoff_after(1'000'000, {100ms, 1s}, 200) == 800ms);
  const auto longest = std::chrono::milliseconds::max();
  CHECK(later(time_point{1h}, backoff_after(500, {1ms, longest}, 7)) > time_point{24h * 365});
  CHECK(later(time_point{1h}, longest) > time_point{24h * 365});
}

TEST_CASE("a new partition gets credit though an older one holds its whole route's budget") {
  budget credit{{.budget_records = 800, .budget_bytes = 16'000}, 2};
  const actor_id older{1};
  const actor_id newer{2};
  const actor_id other_route{3};
  credit.open(older, 0);
  credit.open(other_route, 1);
  credit.charge(older, credit.credit(older));
  credit.open(newer, 0);
  CHECK(credit.credit(older) == load{});
  CHECK(credit.credit(newer) == load{50, 500});
  CHECK(credit.credit(other_route) == load{400, 4'000});
  credit.close(older);
  CHECK(credit.credit(newer) == load{400, 4'000});
}

namespace {

// A hundred partitions with shares of 40,000 bytes.
struct wide_route {
  static constexpr std::int64_t whole = 4'000'000;

  wide_route() {
    for (std::uint64_t each = 1; each <= 100; ++each) credit.open(actor_id{each}, 0);
  }

  // Sends it all that it may have, and returns what it then holds.
  std::int64_t fill(std::uint64_t partition) {
    credit.charge(actor_id{partition}, credit.credit(actor_id{partition}));
    return credit.held_by(actor_id{partition}).bytes;
  }
  void empty(std::uint64_t partition) {
    credit.charge(actor_id{partition}, load{} - credit.held_by(actor_id{partition}));
  }
  std::int64_t work_then_stick(std::uint64_t partition) {
    for (int round = 0; round < 5; ++round) {
      fill(partition);
      empty(partition);
    }
    return fill(partition);
  }

  budget credit{{.budget_records = whole / 1'000, .budget_bytes = 2 * whole}, 1};
};

}  // namespace

TEST_CASE_METHOD(wide_route, "idle partitions lend to a busy one, and keep their reserves whoever is stuck") {
  CHECK(work_then_stick(1) == (whole - 99 * 10'000) / 2);
  CHECK(credit.credit(actor_id{1}) == load{});
  for (std::uint64_t each = 2; each <= 100; ++each) CHECK(work_then_stick(each) >= 10'000);
  CHECK(credit.held().bytes <= whole);
  CHECK(credit.limit(actor_id{100}).bytes == 10'000);
  empty(1);
  CHECK(credit.limit(actor_id{100}).bytes >= 40'000);
}

TEST_CASE_METHOD(wide_route, "a partition that finishes nothing borrows little") {
  for (int round = 0; round < 5; ++round) CHECK(fill(1) == whole / 32);
}

TEST_CASE_METHOD(wide_route, "a partition that others have left no credit still expects it, until it is told") {
  credit.charge(actor_id{1}, {1, 20'000});
  CHECK(credit.announce_limit(actor_id{1}).bytes > 20'000);
  for (std::uint64_t each = 2; each <= 100; ++each) work_then_stick(each);
  REQUIRE(credit.credit(actor_id{1}) == load{});
  CHECK(credit.expects_credit(actor_id{1}));
  CHECK(credit.announce_limit(actor_id{1}).bytes == 20'000);
  CHECK(!credit.expects_credit(actor_id{1}));
}

TEST_CASE_METHOD(wide_route, "a loan is not back while one record keeps its mailbox's tables") {
  const std::int64_t at_first = work_then_stick(2);
  credit.charge(actor_id{1}, {1'000, 1'000 * bookkeeping_bytes});
  credit.charge(actor_id{1}, {-999, -999 * bookkeeping_bytes});
  CHECK(credit.limit(actor_id{2}).bytes < at_first - 400 * bookkeeping_bytes);
  empty(1);
  CHECK(credit.limit(actor_id{2}).bytes == at_first);
}

TEST_CASE("a fast partition is fetched apart only if fetches are held, and until it has been calm for a minute") {
  pace_watch pace;
  const auto review = [&](std::int64_t bytes, int held_fetches, duration at) {
    pace.delivered(bytes);
    return pace.review(held_fetches, time_point{1h} + at);
  };
  CHECK(!review(pace_watch::fast_bytes, 1, 0s));
  CHECK(!review(pace_watch::fast_bytes - 1, 4, 1s));
  CHECK(review(pace_watch::fast_bytes, 2, 2s));
  CHECK(review(pace_watch::fast_bytes, 0, 50s));
  CHECK(review(0, 4, 109s));
  CHECK(!review(0, 4, 110s));
}

TEST_CASE("a queue that trickles in beside a busy partition is charged with what it pins") {
  pin_estimate trickle;
  pin_estimate full;
  for (std::int64_t check = 1; check <= 10; ++check) {
    CHECK(trickle.pinned_bytes(check, 1'000) == check * 1'000);
    CHECK(full.pinned_bytes(500, 1'000) == 1'000);
  }
  trickle.taken(5);
  CHECK(trickle.pinned_bytes(5, 1'000) == 5'000);
  CHECK(trickle.pinned_bytes(0, 1'000) == 0);
}

TEST_CASE("hand-offs grow step by step for a fast handler, and shrink at once for a slow one") {
  handoff_sizer sizer{500, 1ms};
  std::vector<std::size_t> sizes;
  for (const duration each : {1us, 1us, 1us, 1us, 1us, 10us, 5'000us}) {
    sizer.observe(sizer.size(), each * static_cast<int>(sizer.size()));
    sizes.push_back(sizer.size());
  }
  CHECK(sizes == std::vector<std::size_t>{4, 16, 64, 256, 500, 100, 1});
}

TEST_CASE("the log limits each kind of line, counts what it left out, and hides secrets") {
  observe::log_filter filter{{"hunter2"}};
  const log_line outage{log_level::error, "down", "outage"};
  const time_point start{1h};
  CHECK(filter.admit(outage, start) == "down");
  CHECK(filter.admit(outage, start + 29s) == std::nullopt);
  CHECK(filter.admit({log_level::error, "bad login hunter2", "login"}, start + 29s) == "bad login [hidden]");
  CHECK(filter.admit(outage, start + 30s) == "down (1 more like this were not logged)");
  CHECK(filter.admit(outage, start + 31s) == std::nullopt);
  CHECK(filter.take_omissions() == std::vector<std::string>{"not logged: 1 more about outage"});
}

TEST_CASE("a call that outlasts its limit is left behind, and keeps what it owns until it ends") {
  CHECK(workers::within(1h, [] { return 7; }) == 7);

  std::promise<void> go_on;
  auto owned = std::make_shared<std::promise<void>>();
  const std::future<void> released = owned->get_future();
  CHECK_FALSE(workers::within(1ms, [owned = std::move(owned), blocked = go_on.get_future()] {
    blocked.wait();
    return 7;
  }));
  CHECK(released.wait_for(0s) == std::future_status::timeout);
  go_on.set_value();
  CHECK(released.wait_for(2min) == std::future_status::ready);
}

}  // namespace troupe::core
