// Troupe as a contender, with its default settings.
#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <numeric>
#include <thread>
#include <troupe/entity.hpp>
#include <troupe/rocksdb.hpp>
#include <troupe/troupe.hpp>
#include <utility>
#include <vector>

#include "job.hpp"
#include "kafka/tools/cluster_client.hpp"
#include "meter.hpp"
#include "scenes.hpp"
#include "work.hpp"

namespace race {

// A record's value, and its offset for the check.
struct parcel {
  std::int64_t offset = 0;
  std::string value;
};

}  // namespace race

// Plain bytes, as Kafka Streams gets them.
template <>
struct troupe::codec<race::parcel> {
  static std::string encode(const race::parcel& sent) {
    std::string bytes(sizeof sent.offset, '\0');
    std::memcpy(bytes.data(), &sent.offset, sizeof sent.offset);
    return bytes += sent.value;
  }
  static race::parcel decode(std::string_view bytes) {
    race::parcel got{0, std::string{bytes.substr(sizeof got.offset)}};
    std::memcpy(&got.offset, bytes.data(), sizeof got.offset);
    return got;
  }
};
template <>
inline constexpr std::string_view troupe::message_name<race::parcel> = "parcel";

namespace race {
namespace {

using namespace std::chrono_literals;

troupe::settings settings_for(const job& asked) {
  troupe::settings config;
  config.set("bootstrap.servers", asked.brokers).set("group.id", asked.group);
  for (const auto& [key, value] : asked.overrides) config.set(key, value);
  return config;
}

member join(const job& asked, handler handle) {
  auto app = std::make_shared<troupe::consumer>(settings_for(asked));
  app->route(asked.topic,
             [handle = std::move(handle)](const troupe::record& each) {
               handle({each.partition(), each.offset(), each.value()});
             },
             {.concurrency = asked.concurrency});
  app->start();
  return app;
}

result finish(troupe::consumer& app, meter& counted) {
  counted.end();
  app.stop();
  if (app.wait() != 0) throw std::runtime_error{app.failure().value_or("the consumer failed")};
  return counted.total();
}

// Stands for a client with callbacks: one thread finishes each completion a fixed time after it was given.
class timer {
 public:
  timer(clock::duration delay, meter& counted)
      : delay_{delay}, thread_{[this, &counted](const std::stop_token& stop) { serve(counted, stop); }} {}

  void add(troupe::completion pending) {
    std::unique_lock lock{mutex_};
    waiting_.push_back({clock::now() + delay_, std::move(pending)});
    const bool was_empty = waiting_.size() == 1;
    lock.unlock();
    if (was_empty) filled_.notify_one();
  }

 private:
  struct call {
    clock::time_point due;
    troupe::completion pending;
  };

  void serve(meter& counted, const std::stop_token& stop) {
    for (std::vector<call> taken;; taken.clear()) {
      {
        std::unique_lock lock{mutex_};
        if (!filled_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
        taken.swap(waiting_);
      }
      for (call& each : taken) {
        std::this_thread::sleep_until(each.due);
        const troupe::completion pending = std::move(each.pending);
        counted.count(pending.record().offset());
        pending.finish();
      }
    }
  }

  clock::duration delay_;
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::vector<call> waiting_;
  std::jthread thread_;
};

result run_async(const job& asked) {
  meter counted;
  timer later{asked.length, counted};
  troupe::consumer app{settings_for(asked)};
  app.route(asked.topic,
            [&](const troupe::record&, troupe::completion pending) {
              counted.begin();
              later.add(std::move(pending));
            },
            {.in_flight = asked.concurrency});
  app.start();
  counted.await(asked.records);
  return finish(app, counted);
}

// A handler is not told of acknowledgements, so this asks the brokers for the outputs, which they count only once their
// transaction has ended. A new producer takes half a second to get its id, so a rate limit holds the other records
// back, and the clock starts once the first output is there.
template <class Emit>
result run_emitting(const job& asked, troupe::route_options options, Emit emit) {
  troupe::kafka::cluster_client cluster{asked.brokers};
  const auto outputs = [&] {
    std::int64_t sum = 0;
    for (const auto& [partition, end] : cluster.log_ends({asked.emit})) sum += end.offset.value_or(0);
    return sum;
  };
  const auto await_outputs = [&, before = outputs()](std::int64_t wanted) {
    for (const auto deadline = clock::now() + 1min; outputs() - before < wanted; std::this_thread::sleep_for(5ms)) {
      if (clock::now() > deadline) throw std::runtime_error{"some outputs were never written to " + asked.emit};
    }
  };
  options.concurrency = asked.concurrency;
  options.rate_limit = {.per_second = 1, .burst = 1};
  meter counted;
  troupe::consumer app{settings_for(asked)};
  app.route(
      asked.topic,
      [&](const troupe::record& each, troupe::context& ctx) {
        emit(each, ctx);
        counted.count(each.offset());
      },
      options);
  app.start();
  await_outputs(1);
  counted.begin();
  app.set_rate_limit(asked.topic, {});
  counted.await(asked.records);
  await_outputs(asked.records);
  return finish(app, counted);
}

result run_copying(const job& asked) {
  return run_emitting(asked, {}, [&](const troupe::record& each, troupe::context& ctx) {
    work_on(asked, each.offset());
    ctx.emit(asked.emit, each.key(), each.value());
  });
}

// Counts each key's records, and emits every new count.
result run_counting(job asked) {
  asked.overrides["troupe.transactions"] = "true";
  const std::filesystem::path directory = std::filesystem::temp_directory_path() / asked.group;
  const auto count = [&](const troupe::record& each, troupe::context& ctx) {
    std::string total = std::to_string(std::stoll(ctx.state().get("count").value_or("0")) + 1);
    ctx.emit(asked.emit, each.key(), total);
    ctx.state().put("count", std::move(total));
  };
  result all = run_emitting(asked, {.state = troupe::rocksdb::state(directory)}, count);
  std::filesystem::remove_all(directory);
  return all;
}

struct recipient {
  using state = int;

  void on(const parcel& got, troupe::self<recipient>& /*self*/) const {
    counted.begin();
    if (pause.count() > 0) std::this_thread::sleep_for(pause);
    counted.count(got.offset);
  }

  meter& counted;
  std::chrono::microseconds pause;
};

// Each record goes through a mailbox with 6 partitions, to the entity of its key.
result run_entities(job asked) {
  asked.overrides["troupe.transactions"] = "true";
  const std::filesystem::path directory = std::filesystem::temp_directory_path() / asked.group;
  meter counted;
  troupe::consumer app{settings_for(asked)};
  app.entity<recipient, parcel>(
         asked.group, troupe::spawn<recipient>(recipient{counted, asked.length}),
         {.concurrency = asked.concurrency, .state = troupe::rocksdb::state(directory), .mailbox_partitions = 6})
      .from(asked.topic, [](const troupe::record& each) {
        return parcel{each.offset(), std::string{each.value()}};
      });
  app.start();
  counted.await(asked.records);
  result all = finish(app, counted);
  std::filesystem::remove_all(directory);
  return all;
}

// A record counts once the sink has its item.
result run_sink(const job& asked) {
  meter sent;
  meter written;
  std::vector<double> sizes;  // Of the batches before the stop, which cuts the rest short.
  std::atomic<bool> stopping = false;
  troupe::consumer app{settings_for(asked)};
  const auto sink = app.sink<std::int64_t>("offsets",
                                           [&](std::span<const std::int64_t> offsets) {
                                             if (!stopping || sizes.empty()) {
                                               sizes.push_back(static_cast<double>(offsets.size()));
                                             }
                                             for (const std::int64_t each : offsets) written.count(each);
                                           },
                                           {.batch = asked.sink, .linger = 1s});
  app.route(asked.topic,
            [&, sink](const troupe::record& each, troupe::context& ctx) {
              written.begin();
              sent.begin();
              work_on(asked, each.offset());
              ctx.send(sink, each.offset());
              sent.count(each.offset());
            },
            {.concurrency = asked.concurrency});
  app.start();
  sent.await(asked.records);
  stopping = true;
  app.stop();  // Or the last batch would linger for items that never come.
  written.await(asked.records);
  result all = finish(app, written);
  all.figures["batch_fill"] = std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size()) / asked.sink;
  return all;
}

result round(const job& asked) {
  const std::array special{asked.work == work::async, !asked.emit.empty(), asked.sink > 0,
                           asked.scene != scene::backlog};
  if (std::ranges::count(special, true) > 1) throw unsupported{"choose one of async, --emit, --sink and --scene"};
  if (asked.work == work::async) return run_async(asked);
  if (asked.work == work::entity) return run_entities(asked);
  if (asked.work == work::count && asked.emit.empty()) throw unsupported{"--work count needs --emit"};
  if (!asked.emit.empty()) return asked.work == work::count ? run_counting(asked) : run_copying(asked);
  return asked.sink > 0 ? run_sink(asked) : play(asked, join);
}

}  // namespace
}  // namespace race

int main(int argc, char** argv) {
  return race::compete(argc, argv, fmt::format("Troupe on librdkafka {}: default settings", rd_kafka_version_str()),
                       race::round);
}
