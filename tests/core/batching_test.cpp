// The parts that make many records share one write or one message.
#include "actors/sink/fill_watch.hpp"
#include "core/handoff/completed_queue.hpp"
#include "kafka/producer/pacer.hpp"
#include "support/catch.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;
using tickets = std::vector<std::uint64_t>;

constexpr time_point start{1h};

produce_order order_of(const std::string& topic, const tickets& numbers) {
  produce_order order;
  for (const std::uint64_t each : numbers) order.records.push_back({each, packed_output{output{topic}}});
  return order;
}

tickets tickets_of(const produce_order& wave) {
  tickets all;
  for (const outgoing& each : wave.records) all.push_back(each.delivery_id);
  return all;
}

}  // namespace

TEST_CASE("a topic's outputs wait while more than four are unanswered, and other topics' do not") {
  pacer waves;
  waves.add(order_of("slow", {1, 2, 3, 4, 5}));
  CHECK(tickets_of(waves.release(start)) == tickets{1, 2, 3, 4, 5});
  CHECK(waves.next_release() == never);

  waves.add(order_of("slow", {6}));
  waves.add(order_of("other", {7}));
  waves.add(order_of("slow", {8}));
  CHECK(tickets_of(waves.release(start)) == tickets{7});
  CHECK(waves.next_release() == start + pacer::longest_wait);

  SECTION("until an answer comes") {
    waves.answered("other", 7);
    CHECK(tickets_of(waves.release(start)).empty());
    waves.answered("slow", 1);
    CHECK(tickets_of(waves.release(start)) == tickets{6, 8});
  }
  SECTION("until patience ends") {
    CHECK(tickets_of(waves.release(start + pacer::longest_wait - 1ms)).empty());
    CHECK(tickets_of(waves.release(start + pacer::longest_wait)) == tickets{6, 8});
  }
  SECTION("until all are called for") { CHECK(tickets_of(waves.release_all(start)) == tickets{6, 8}); }
  CHECK(waves.next_release() == never);
}

TEST_CASE("a partition that does not answer holds its topic up only once") {
  pacer waves;
  const auto offer = [&](const tickets& numbers, time_point now) {
    waves.add(order_of("out", numbers));
    return tickets_of(waves.release(now));
  };
  CHECK(offer({1, 2, 3, 4, 5}, start).size() == 5);
  const time_point late = start + pacer::longest_wait;
  CHECK(offer({6}, late) == tickets{6});
  waves.answered("out", 6);
  CHECK(offer({7, 8, 9, 10, 11}, late).size() == 5);
  CHECK(offer({12}, late) == tickets{12});

  waves.answered("out", 1);
  CHECK(offer({13}, late).empty());
}

TEST_CASE("a partition without credit waits for a sink's batch only while others fill it briskly") {
  const partition_address halted{actor_id{1}};
  const partition_address busy{actor_id{2}};
  fill_watch filling{1'000};
  filling.note_items(halted, 100, start);
  filling.note_items(busy, 100, start);
  CHECK(filling.due() == never);

  filling.note_halt(halted);
  CHECK(filling.due() == start + fill_watch::longest_wait);
  filling.note_items(busy, 9, start + 5ms);
  CHECK(filling.due() == start + fill_watch::longest_wait);
  filling.note_items(busy, 1, start + 10ms);
  CHECK(filling.due() == start + 10ms + fill_watch::longest_wait);

  filling.note_halt(busy);
  CHECK(filling.due() < start);
  filling.note_credit(busy, start + 1s);
  CHECK(filling.due() == start + 1s + fill_watch::longest_wait);
  filling.clear();
  CHECK(filling.due() == never);
}

TEST_CASE("only a failure, and the first of a run of successes, is a message to the dispatcher") {
  std::string told;
  completed_queue queue{
      [&](const std::optional<attempt_completed>& failure) { told += failure ? "failure " : "run "; }};
  for (const verdict each : {verdict::done, verdict::done, verdict::retry, verdict::done})
    queue.put({.which = nullptr, .result = std::make_unique<attempt>(attempt{each})});
  CHECK(told == "run failure run ");
  CHECK(queue.take_run().size() == 2);
  CHECK(queue.take_run().size() == 1);
  CHECK(queue.take_run().empty());
  queue.put({});
  CHECK(told == "run failure run run ");
}

}  // namespace troupe::core
