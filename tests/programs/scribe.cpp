// A consumer for tests that need a process of its own. A record's value says what its handler does, and each record
// that is handled is appended to a file as `partition offset key`.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <troupe/troupe.hpp>

namespace {

using namespace std::chrono_literals;

void hang_until_stopped(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait(lock, stop, [] { return false; });
}

struct scribe {
  troupe::outcome operator()(const troupe::record& r, troupe::context& ctx) const {
    const std::string_view order = r.value().substr(0, r.value().find(' '));
    const bool first = ctx.attempt() == 1;
    if (order == "throw" || (order == "throw-once" && first)) throw std::invalid_argument{"as the record asks"};
    if (order == "abort") std::abort();
    if (order == "reject") return troupe::reject("as the record asks");
    if (order == "hang" || (order == "hang-once" && first)) {
      hang_until_stopped(ctx.stop_token());
      ctx.log(troupe::log_level::info, "asked to stop");
      return troupe::retry("stopped");
    }
    if (order == "block" || (order == "block-once" && first)) {
      ctx.log(troupe::log_level::info, "blocked");
      while (true) std::this_thread::sleep_for(1h);
    }
    for (int left = order == "fan-out" ? 1'000 : 0; left > 0; --left) {
      ctx.emit(std::string{r.topic()} + "-out", r.key(), std::string(1'024, 'x'));
    }
    std::this_thread::sleep_for(work);
    const std::string line = fmt::format("{} {} {}\n", r.partition(), r.offset(), r.key());
    return write(file, line.data(), line.size()) == std::ssize(line) ? troupe::done : troupe::unavailable("disk");
  }

  int file;
  std::chrono::milliseconds work;
};

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> topics;
  std::string path;
  int concurrency = 1;
  int work_ms = 0;
  int deadline_ms = 300'000;
  troupe::consumer app{troupe::settings::from_args(argc, argv,
                                                   {{"--topic", &topics, "Each gets a route"},
                                                    {"--file", &path},
                                                    {"--concurrency", &concurrency},
                                                    {"--work-ms", &work_ms},
                                                    {"--deadline-ms", &deadline_ms}})};
  const scribe handler{open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), work_ms * 1ms};
  for (const std::string& topic : topics) {
    app.route(topic, handler,
              {.concurrency = concurrency,
               .deadline = deadline_ms * 1ms,
               .retry = {.backoff = {1ms, 10ms}},
               .breaker = {.patience = 1s}});
  }
  return app.run();
}
