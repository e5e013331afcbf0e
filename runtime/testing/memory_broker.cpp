#include "testing/memory_broker.hpp"

#include <fmt/core.h>

#include <functional>
#include <stdexcept>

namespace troupe::testing {

void memory_broker::create_topic(const std::string& topic, int count) {
  if (count < 1) throw std::invalid_argument{fmt::format("{} needs at least 1 partition, not {}", topic, count)};
  if (!topics_.try_emplace(topic, topic_state{count, {}}).second) {
    throw std::invalid_argument{fmt::format("{} exists already; create it before anything is written to it", topic)};
  }
  for (std::int32_t number = 0; number < count; ++number) partitions[{topic, number}];
}

std::int32_t memory_broker::ensure_topic(const std::string& topic) {
  if (!topics_.contains(topic)) create_topic(topic, 1);
  return topics_.at(topic).partitions;
}

std::int32_t memory_broker::ensure_topic_like(const std::string& topic, const std::string& model) {
  if (!topics_.contains(topic)) create_topic(topic, ensure_topic(model));
  return ensure_topic(topic);
}

void memory_broker::append(output record) {
  const auto count = static_cast<std::size_t>(ensure_topic(record.topic));
  const auto by_key = static_cast<std::int32_t>(std::hash<std::string>{}(record.key.value_or("")) % count);
  const std::int32_t number = record.partition.value_or(by_key);
  const auto found = partitions.find({record.topic, number});
  if (found == partitions.end()) {
    throw std::out_of_range{fmt::format("{} has no partition {}; create it with more", record.topic, number)};
  }
  record.partition = number;
  topics_.at(record.topic).written.emplace_back(number, found->second.end);
  found->second.records.emplace(found->second.end++, std::move(record));
}

std::vector<output> memory_broker::records(const std::string& topic) const {
  std::vector<output> all;
  if (!topics_.contains(topic)) return all;
  for (const auto& [number, offset] : topics_.at(topic).written) {
    all.push_back(partitions.at({topic, number}).records.at(offset));
  }
  return all;
}

}  // namespace troupe::testing
