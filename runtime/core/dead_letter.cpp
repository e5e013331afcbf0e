#include "core/dead_letter.hpp"

#include <fmt/core.h>

#include <concepts>

namespace troupe::core {
namespace {

template <std::integral Number>
std::string big_endian(Number number) {
  std::string bytes;
  for (std::size_t shift = sizeof number * 8; shift > 0;) bytes.push_back(static_cast<char>(number >> (shift -= 8)));
  return bytes;
}

const char* java_name(detail::timestamp_type type) {
  if (type == detail::timestamp_type::create_time) return "CreateTime";
  return type == detail::timestamp_type::log_append_time ? "LogAppendTime" : "NoTimestampType";
}

}  // namespace

std::string dead_letter_topic(std::string_view topic, const route_options& route) {
  return route.dead_letter_topic.empty() ? fmt::format("{}{}", topic, dead_letter_suffix) : route.dead_letter_topic;
}

output make_dead_letter(const detail::record_data& original, std::string topic, const obituary& facts) {
  const record source{original};
  output letter{.topic = std::move(topic), .headers = source.headers(), .partition = source.partition()};
  if (source.has_key()) letter.key = source.key();
  if (source.has_value()) letter.value = source.value();
  letter.headers.insert(letter.headers.end(), {{"kafka_dlt-original-topic", std::string{source.topic()}},
                                               {"kafka_dlt-original-partition", big_endian(source.partition())},
                                               {"kafka_dlt-original-offset", big_endian(source.offset())},
                                               {"kafka_dlt-original-timestamp", big_endian(original.timestamp_ms)},
                                               {"kafka_dlt-original-timestamp-type", java_name(original.stamped_by)},
                                               {"kafka_dlt-original-consumer-group", std::string{facts.group}},
                                               {"troupe_dlt-version", "1"},
                                               {"troupe_dlt-attempts", std::to_string(facts.attempts)},
                                               {"kafka_dlt-exception-fqcn", facts.why.type},
                                               {"kafka_dlt-exception-message", facts.why.text}});
  return letter;
}

void drop_error_text(output& dead_letter) { dead_letter.headers.back().value = ""; }

}  // namespace troupe::core
