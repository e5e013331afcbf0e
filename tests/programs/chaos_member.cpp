// The consumer that the chaos harness runs. A record's value is `KIND MILLISECONDS PADDING`: how its calls end, and how
// long they take. Calls, changes of ownership and Troupe's log go to stdout, for tests/chaos/journal.py to read.
#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <troupe/troupe.hpp>

namespace {

using namespace std::chrono_literals;

// The harness numbers the retry topic's partitions after the input's.
constexpr int input_partitions = 6;
constexpr auto retry_wait = 2s;

// Numbers this process's assignments from 1, so that each call can name the one it belongs to.
class ownership {
 public:
  explicit ownership(spdlog::logger& journal) : journal_{journal} {}

  troupe::partition_observer observer(std::string_view event) {
    return [this, event](std::span<const troupe::topic_partition> partitions) {
      const std::lock_guard lock{mutex_};
      for (const troupe::topic_partition& each : partitions) {
        const bool of_copies = each.topic.find("-retry-") != std::string::npos;
        const int partition = each.partition + (of_copies ? input_partitions : 0);
        int& number = current_[partition];
        if (event == "assigned") number = ++count_;
        journal_.info("{} {} {}", event, number, partition);
        if (event != "assigned") number = 0;
      }
      changed_.notify_all();
    };
  }

  /// 0 if the partition is not this member's. Waits first, since an observer may hear of an assignment after its
  /// first call has begun.
  int assignment_of(int partition, const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, stop, 15s, [&] { return current_[partition] != 0; });
    return current_[partition];
  }

 private:
  spdlog::logger& journal_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int, int> current_;
  int count_ = 0;
};

// Returns false if it was stopped first.
bool work_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  return !std::condition_variable_any{}.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

std::string_view kind_of(const troupe::record& r) { return r.value().substr(0, r.value().find(' ')); }
std::chrono::milliseconds time_of(const troupe::record& r) {
  return std::stoi(std::string{r.value().substr(kind_of(r).size())}) * 1ms;
}
bool throws(const troupe::context& ctx) {
  return kind_of(ctx.record()) == "throw" || (kind_of(ctx.record()) == "throw-once" && ctx.attempt() == 1);
}

struct worker {
  troupe::outcome run(troupe::context& ctx, std::chrono::milliseconds time) const {
    const troupe::record& r = ctx.record();
    const std::string_view kind = kind_of(r);
    const bool is_copy = ctx.attempt() > (kind == "late" ? 1 : troupe::retry_policy{}.attempts);
    const int assignment = is_copy ? 0 : owned.assignment_of(r.partition(), ctx.stop_token());
    if (ctx.stop_token().stop_requested()) return troupe::retry("stopped");
    const std::int64_t call = ++calls;
    journal.info("{} {} {} {} {}", is_copy ? "copy" : "begin", call, assignment, r.partition(), r.offset());
    const auto end = [&](std::string_view result, troupe::outcome answer) {
      journal.info("end {} {}", call, result);
      return answer;
    };
    // Before the verdict, so that the auditor sees it if a failed attempt's output gets out.
    ctx.emit(output_topic, r.key(), fmt::format("{} {}", name, call));

    if (!std::filesystem::exists(dependency)) return end("unavailable", troupe::unavailable("the dependency is down"));
    if (!work_for(time, ctx.stop_token())) return end("stopped", troupe::retry("stopped"));
    if (throws(ctx)) throw std::runtime_error{end("failed", troupe::retry("as the record asks")).why};
    if (kind == "late" && ctx.attempt() == 1) return end("failed", troupe::retry("as the record asks", retry_wait));
    return kind == "reject" ? end("failed", troupe::reject("as the record asks")) : end("done", troupe::done);
  }

  // As a transaction would, it does nothing if any record throws. Its first record takes the time of its slowest.
  void run_batch(std::span<const troupe::record> all, troupe::batch_context& ctx) const {
    std::chrono::milliseconds time{0};
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (all.size() > 1 && throws(ctx.at(index))) throw std::runtime_error{"as one of the records asks"};
      time = std::max(time, time_of(all[index]));
    }
    std::set<std::string_view> failed_keys;
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (failed_keys.contains(all[index].key())) continue;
      const troupe::outcome answer = run(ctx.at(index), std::exchange(time, 0ms));
      if (answer.what != troupe::outcome::kind::done) failed_keys.insert(all[index].key());
      ctx.answer(index, answer);
    }
  }

  std::string name;
  std::string output_topic;
  std::string dependency;
  spdlog::logger& journal;
  ownership& owned;
  std::atomic<std::int64_t>& calls;
};

// Finishes each record on a thread of its own.
class launcher {
 public:
  explicit launcher(const worker& work) : work_{work} {}

  void handle(const troupe::record& /*r*/, troupe::completion pending) {
    running_.remove_if([](const auto& each) { return each.wait_for(0s) == std::future_status::ready; });
    running_.push_back(std::async(std::launch::async, [&work = work_, pending = std::move(pending)] {
      try {
        pending.finish(work.run(pending.context(), time_of(pending.record())));
      } catch (const std::runtime_error&) {
        pending.fail(std::current_exception());
      }
    }));
  }

 private:
  const worker& work_;
  std::list<std::future<void>> running_;
};

void declare(troupe::consumer& app, const std::string& topic, const std::string& kind, const worker& work) {
  troupe::route_options options{.concurrency = 16, .retry = {.backoff = {50ms, 1s}}};
  options.retry_topics = {retry_wait};
  if (kind == "async") {
    options.concurrency = 2;
    options.in_flight = 64;
    app.route(topic, troupe::spawn<launcher>(std::cref(work)), options);
  } else if (kind == "batch") {
    options.batch = {.records = 8, .linger = 20ms};
    app.route(
        topic, [&work](std::span<const troupe::record> all, troupe::batch_context& ctx) { work.run_batch(all, ctx); },
        options);
  } else {
    app.route(
        topic, [&work](const troupe::record& r, troupe::context& ctx) { return work.run(ctx, time_of(r)); }, options);
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Both write a whole line at once and flush it, so a kill loses none.
  const auto journal = spdlog::stdout_logger_mt("journal");
  const auto log = spdlog::stdout_logger_mt("log");
  journal->set_pattern("%E.%f %v");
  log->set_pattern("%E.%f log %l %v");

  ownership owned{*journal};
  std::atomic<std::int64_t> calls = 0;
  worker handler{{}, {}, {}, *journal, owned, calls};
  std::string topic;
  std::string kind = "single";
  troupe::settings config = troupe::settings::from_args(
      argc, argv,
      {{"--name", &handler.name, "Goes into each output"},
       {"--topic", &topic},
       {"--handler", &kind, "single, async or batch"},
       {"--output-topic", &handler.output_topic},
       {"--dependency", &handler.dependency, "A file without which no record can be handled"}});
  troupe::consumer app{config.log_to(log)};
  app.on_assigned(owned.observer("assigned"));
  app.on_revoked(owned.observer("revoked"));
  app.on_lost(owned.observer("lost"));
  declare(app, topic, kind, handler);
  return app.run();
}
