#include "core/messages/ports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace troupe::core {

record_tag tag_of(const record_data& record) {
  const std::string_view trace = troupe::record{record}.header("traceparent").value_or("");
  return {*record.source, record.offset, std::string{trace.substr(0, 128)}};
}

std::string to_string(const topic_partition& source) { return fmt::format("{}[{}]", source.topic, source.partition); }

std::string to_string(const topic_partition& source, std::int64_t offset) {
  return fmt::format("{}@{}", to_string(source), offset);
}

std::string to_string(std::vector<topic_partition> partitions) {
  std::ranges::sort(partitions);
  std::map<std::string, std::vector<std::int32_t>> by_topic;
  for (const topic_partition& each : partitions) by_topic[each.topic].push_back(each.partition);
  std::string text;
  for (const auto& [topic, numbers] : by_topic) {
    text += fmt::format("{}{}[{}]", text.empty() ? "" : " ", topic, fmt::join(numbers, ","));
  }
  return text;
}

}  // namespace troupe::core
