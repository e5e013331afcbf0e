#include "support/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <vector>

namespace troupe::test {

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
