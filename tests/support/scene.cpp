#include "support/scene.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

namespace troupe::test {

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (; !condition(); std::this_thread::sleep_for(20ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

bool commits(kafka::cluster_client& cluster, const std::string& group, const topic_partition& partition,
             std::int64_t offset) {
  return eventually([&] {
    const auto found = cluster.committed(group, partition.topic).at(static_cast<std::size_t>(partition.partition));
    return found && found->offset == offset;
  });
}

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
  return config.log_to(std::make_shared<spdlog::logger>("test", sink_));
}

std::vector<std::string> log_capture::lines() const { return sink_->copy(); }

std::ptrdiff_t log_capture::count(const std::string& text) const {
  return std::ranges::count_if(lines(), [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

scene::scene(int partitions, const kafka::properties& topic_config)
    : name{fmt::format("t{:08x}", std::random_device{}())}, directory{std::filesystem::temp_directory_path() / name} {
  std::filesystem::create_directory(directory);
  cluster.create_topic(name, partitions, topic_config);
}

scene::~scene() {
  if (std::uncaught_exceptions() > 0) fmt::print(stderr, "The consumers' log:\n{}\n", fmt::join(log.lines(), "\n"));
  std::filesystem::remove_all(directory);
  for (const auto& [topic, partitions] : cluster.describe().topics) {
    if (topic.starts_with(name)) cluster.delete_topic(topic);
  }
}

void scene::produce(int count, int keys, const std::function<std::string(int)>& value) {
  constexpr int at_once = 50'000;
  for (int first = 0; first < count; first += at_once) {
    std::vector<output> records;
    for (int number = first; number < std::min(count, first + at_once); ++number) {
      records.push_back({.topic = name, .key = fmt::format("k{}", number % keys), .value = value(number)});
    }
    cluster.produce(records);
  }
}

std::int64_t scene::lag() {
  const std::vector<std::int64_t> ends = cluster.end_offsets(name);
  const auto commits = cluster.committed(name, name);
  std::int64_t total = 0;
  for (std::size_t number = 0; number < ends.size(); ++number) {
    total += ends[number] - commits[number].value_or(kafka::committed_offset{}).offset;
  }
  return total;
}

}  // namespace troupe::test
