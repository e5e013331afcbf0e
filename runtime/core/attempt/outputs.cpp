#include "core/attempt/outputs.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <troupe/context.hpp>

namespace troupe::core {

bool fits_topic_name(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '_' || c == '-';
}

bool is_topic_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_topic_name && name != "." && name != ".." &&
         std::ranges::all_of(name, fits_topic_name);
}

std::size_t wire_size(const output& record) {
  constexpr std::size_t batch_framing = 61;
  constexpr std::size_t record_framing = 21;
  constexpr std::size_t header_framing = 10;
  const auto size = [](const std::optional<std::string>& bytes) { return bytes ? bytes->size() : 0; };

  std::size_t total = batch_framing + record_framing + size(record.key) + size(record.value);
  for (const header& each : record.headers) total += header_framing + each.name.size() + size(each.value);
  return total;
}

void check_output(const output& record, std::size_t largest) {
  if (!is_topic_name(record.topic)) {
    throw invalid_output{fmt::format("cannot emit to \"{}\": {}", record.topic, topic_name_rule)};
  }
  if (record.partition.value_or(0) < 0) {
    throw invalid_output{fmt::format("cannot emit to partition {} of {}: partitions count from 0",
                                     record.partition.value_or(0), record.topic)};
  }
  if (record.timestamp.value_or(timestamp{}) < timestamp{}) {
    throw invalid_output{fmt::format("cannot emit to {}: Kafka takes no timestamp before 1970", record.topic)};
  }
  if (wire_size(record) > largest) {
    throw invalid_output{
        fmt::format("cannot emit {} bytes to {}: message.max.bytes is {}; send less, or raise it here and on the topic",
                    wire_size(record), record.topic, largest)};
  }
}

}  // namespace troupe::core
