// The limit: a bare librdkafka loop, and for handlers that wait, threads that only sleep. It keeps no order.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <iostream>
#include <latch>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "clients.hpp"
#include "job.hpp"
#include "meter.hpp"
#include "scenes.hpp"
#include "work.hpp"

namespace race {
namespace {

const properties fetching{{"check.crcs", "true"},
                          {"fetch.wait.max.ms", "50"},
                          {"fetch.queue.backoff.ms", "1"},
                          {"fetch.max.bytes", "4194304"},
                          {"queued.min.messages", "100000"}};
const properties producing{{"linger.ms", "5"}};

std::string_view key_of(const rd_kafka_message_t& each) { return {static_cast<const char*>(each.key), each.key_len}; }
std::string_view value_of(const rd_kafka_message_t& each) { return {static_cast<const char*>(each.payload), each.len}; }

// Each thread takes a batch of records from the one client, and visits them itself.
class bare_loop {
 public:
  template <class Visit>
  bare_loop(const job& asked, int threads, Visit visit) {
    properties settings = asked.overrides;
    settings.insert(fetching.begin(), fetching.end());
    settings.insert({{"group.id", asked.group}, {"auto.offset.reset", "earliest"}});
    client_ = make_client(RD_KAFKA_CONSUMER, make_conf(asked.brokers, settings));
    rd_kafka_poll_set_consumer(client_.get());
    queue_.reset(rd_kafka_queue_get_consumer(client_.get()));
    const owned<rd_kafka_topic_partition_list_t> topics{rd_kafka_topic_partition_list_new(1),
                                                        rd_kafka_topic_partition_list_destroy};
    rd_kafka_topic_partition_list_add(topics.get(), asked.topic.c_str(), RD_KAFKA_PARTITION_UA);
    if (const auto error = rd_kafka_subscribe(client_.get(), topics.get())) {
      throw std::runtime_error{fmt::format("cannot subscribe to {}: {}", asked.topic, rd_kafka_err2str(error))};
    }
    for (int made = 0; made < threads; ++made) {
      threads_.emplace_back([this, visit](const std::stop_token& stop) { run(visit, stop); });
    }
  }

 private:
  using batch = std::array<rd_kafka_message_t*, 500>;

  template <class Visit>
  void run(const Visit& visit, const std::stop_token& stop) {
    for (batch taken{}; !stop.stop_requested();) {
      for (rd_kafka_message_t* each : take(taken)) {
        const owned<rd_kafka_message_t> message{each, rd_kafka_message_destroy};
        if (each->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
          visit(*each);
        } else {
          std::cerr << rd_kafka_message_errstr(each) << '\n';
        }
      }
    }
  }

  // The batch call is the cheapest, but with a timeout it would wait until the batch is full.
  std::span<rd_kafka_message_t*> take(batch& into) {
    const std::lock_guard lock{mutex_};
    const auto count = rd_kafka_consume_batch_queue(queue_.get(), 0, into.data(), into.size());
    if (count > 0) return {into.data(), static_cast<std::size_t>(count)};
    into[0] = rd_kafka_consumer_poll(client_.get(), 50);
    return {into.data(), into[0] == nullptr ? 0U : 1U};
  }

  owned<rd_kafka_t> client_{nullptr, rd_kafka_destroy};
  owned<rd_kafka_queue_t> queue_{nullptr, rd_kafka_queue_destroy};
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

// A second thread only slows the loop down, unless there is computing to share.
member join(const job& asked, handler handle) {
  return std::make_shared<bare_loop>(asked, asked.work == work::spin ? asked.concurrency : 1,
                                     [handle = std::move(handle)](const rd_kafka_message_t& each) {
                                       handle({each.partition, each.offset, value_of(each)});
                                     });
}

// A new producer takes half a second to get its id, so the clock starts once the first output is acknowledged.
result run_emitting(const job& asked) {
  meter counted;
  bool first = true;
  writer output{asked.brokers, asked.emit, producing};
  {
    const bare_loop loop{asked, 1, [&](const rd_kafka_message_t& each) {
                           output.write(key_of(each), value_of(each));
                           if (std::exchange(first, false)) output.flush();
                           counted.begin();
                           counted.count(each.offset);
                         }};
    counted.await(asked.records);
    output.flush();
    counted.end();
  }
  return counted.total();
}

// The offsets of the topic's records, read before any clock starts.
struct backlog {
  std::vector<std::int64_t> hottest;  // Those of the key that takes the longest.
  std::vector<std::int64_t> others;
};

backlog read_ahead(const job& asked) {
  struct lane {
    std::chrono::nanoseconds length{};
    std::vector<std::int64_t> offsets;
  };
  std::map<std::string, lane> lanes;
  {
    meter counted;
    const bare_loop loop{asked, 1, [&](const rd_kafka_message_t& each) {
                           counted.begin();
                           lane& its = lanes[std::string{key_of(each)}];
                           its.length += pause_for(asked, each.offset);
                           its.offsets.push_back(each.offset);
                           counted.count(each.offset);
                         }};
    counted.await(asked.records);
  }
  const auto hottest = std::ranges::max_element(lanes, {}, [](const auto& each) { return each.second.length; });
  backlog all{std::move(lanes.extract(hottest).mapped().offsets), {}};
  for (const auto& [key, each] : lanes) all.others.insert(all.others.end(), each.offsets.begin(), each.offsets.end());
  return all;
}

// One thread starts with the hottest key, and all share the rest. So only that key and the concurrency set the time.
result run_sleeping(const job& asked) {
  const backlog offsets = read_ahead(asked);
  meter counted;
  std::atomic<std::size_t> next = 0;
  std::latch ready{asked.concurrency};
  const auto handle = [&](std::int64_t offset) {
    counted.begin();
    work_on(asked, offset);
    counted.count(offset);
  };
  {
    std::vector<std::jthread> threads;
    for (int number = 0; number < asked.concurrency; ++number) {
      threads.emplace_back([&, number] {
        ready.arrive_and_wait();
        if (number == 0) std::ranges::for_each(offsets.hottest, handle);
        for (std::size_t mine = next++; mine < offsets.others.size(); mine = next++) handle(offsets.others[mine]);
      });
    }
    counted.await(asked.records);
    counted.end();
  }
  return counted.total();
}

// One thread keeps the window full of timers.
result run_async(const job& asked) {
  backlog offsets = read_ahead(asked);
  offsets.others.insert(offsets.others.end(), offsets.hottest.begin(), offsets.hottest.end());
  meter counted;
  std::deque<std::pair<clock::time_point, std::int64_t>> window;
  const auto complete_oldest = [&] {
    std::this_thread::sleep_until(window.front().first);
    counted.count(window.front().second);
    window.pop_front();
  };
  counted.begin();
  for (const std::int64_t offset : offsets.others) {
    if (std::ssize(window) == asked.concurrency) complete_oldest();
    window.emplace_back(clock::now() + asked.length, offset);
  }
  while (!window.empty()) complete_oldest();
  counted.end();
  return counted.total();
}

result round(const job& asked) {
  if (asked.sink > 0 || asked.work == work::count || asked.work == work::entity || asked.scene == scene::handover) {
    throw unsupported{"a bare loop has no sinks, state or handovers"};
  }
  if (!asked.emit.empty()) {
    if (asked.work != work::none || asked.scene != scene::backlog) throw unsupported{"--emit goes only with a no-op"};
    return run_emitting(asked);
  }
  if (asked.work == work::none || asked.work == work::spin) return play(asked, join);
  if (asked.scene != scene::backlog) throw unsupported{"threads that only sleep need a backlog"};
  return asked.work == work::async ? run_async(asked) : run_sleeping(asked);
}

std::string description() {
  std::string text = fmt::format("librdkafka {}: batches of 500", rd_kafka_version_str());
  for (const properties& settings : {fetching, producing}) {
    for (const auto& [key, value] : settings) text += fmt::format(", {}={}", key, value);
  }
  return text;
}

}  // namespace
}  // namespace race

int main(int argc, char** argv) { return race::compete(argc, argv, race::description(), race::round); }
