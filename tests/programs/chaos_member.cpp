// The consumer that the chaos harness runs. A record's value is `KIND MILLISECONDS PADDING`: how its calls end, and how
// long they take. Calls, changes of ownership and Troupe's log go to stdout, for tests/chaos/journal.py to read.
#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <stdexcept>
#include <troupe/troupe.hpp>

namespace {

using namespace std::chrono_literals;

// Numbers this process's assignments from 1, so that each call can name the one it belongs to.
class ownership {
 public:
  explicit ownership(spdlog::logger& journal) : journal_{journal} {}

  troupe::partition_observer observer(std::string_view event) {
    return [this, event](std::span<const troupe::topic_partition> partitions) {
      const std::lock_guard lock{mutex_};
      for (const troupe::topic_partition& each : partitions) {
        int& number = current_[each.partition];
        if (event == "assigned") number = ++count_;
        journal_.info("{} {} {}", event, number, each.partition);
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

struct worker {
  troupe::outcome operator()(const troupe::record& r, troupe::context& ctx) const {
    const int assignment = owned.assignment_of(r.partition(), ctx.stop_token());
    if (ctx.stop_token().stop_requested()) return troupe::retry("stopped");
    const std::int64_t call = ++calls;
    journal.info("begin {} {} {} {}", call, assignment, r.partition(), r.offset());
    const auto end = [&](std::string_view result) { journal.info("end {} {}", call, result); };
    // Before the verdict, so that the auditor sees it if a failed attempt's output gets out.
    ctx.emit(output_topic, r.key(), fmt::format("{} {}", name, call));

    if (!std::filesystem::exists(dependency)) {
      end("unavailable");
      return troupe::unavailable("the dependency is down");
    }
    const std::string_view kind = r.value().substr(0, r.value().find(' '));
    if (!work_for(std::stoi(std::string{r.value().substr(kind.size())}) * 1ms, ctx.stop_token())) {
      end("stopped");
      return troupe::retry("stopped");
    }
    if (kind == "throw" || (kind == "throw-once" && ctx.attempt() == 1)) {
      end("failed");
      throw std::runtime_error{"as the record asks"};
    }
    end(kind == "reject" ? "failed" : "done");
    return kind == "reject" ? troupe::reject("as the record asks") : troupe::done;
  }

  std::string name;
  std::string output_topic;
  std::string dependency;
  spdlog::logger& journal;
  ownership& owned;
  std::atomic<std::int64_t>& calls;
};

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
  troupe::settings config = troupe::settings::from_args(
      argc, argv,
      {{"--name", &handler.name, "Goes into each output"},
       {"--topic", &topic},
       {"--output-topic", &handler.output_topic},
       {"--dependency", &handler.dependency, "A file without which no record can be handled"}});
  troupe::consumer app{config.log_to(log)};
  app.on_assigned(owned.observer("assigned"));
  app.on_revoked(owned.observer("revoked"));
  app.on_lost(owned.observer("lost"));
  app.route(topic, handler, {.concurrency = 16, .retry = {.backoff = {50ms, 1s}}});
  return app.run();
}
