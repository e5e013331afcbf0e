#include "support/log_capture.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <mutex>

namespace troupe::test {

struct log_capture::sink : spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& line) override {
    kept.emplace_back(line.payload.begin(), line.payload.end());
  }
  void flush_() override {}

  std::vector<std::string> copy() {
    const std::lock_guard lock{mutex_};
    return kept;
  }

  std::vector<std::string> kept;
};

// A sink is never freed. spdlog is not built with the thread sanitizer, which would take that for a race with the last
// use of a logger on another thread.
log_capture::log_capture() : sink_{std::make_shared<sink>()} {
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::shared_ptr<sink>>;
  const std::lock_guard lock{mutex};
  kept->push_back(sink_);
}

settings log_capture::member_of(const std::string& group, const std::string& brokers) const {
  settings config;
  config.set("bootstrap.servers", brokers).set("group.id", group).set("troupe.commit.interval.ms", "100");
#ifdef __SANITIZE_THREAD__
  config.set("troupe.scheduler.threads", "3");
#endif
  return config.log_to(std::make_shared<spdlog::logger>("test", sink_));
}

std::vector<std::string> log_capture::lines() const { return sink_->copy(); }

std::ptrdiff_t log_capture::count(const std::string& text) const {
  return std::ranges::count_if(lines(), [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

}  // namespace troupe::test
