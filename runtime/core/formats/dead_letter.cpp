#include "core/formats/dead_letter.hpp"

#include <fmt/core.h>

#include "core/formats/java_numbers.hpp"

namespace troupe::core {
namespace {

void add_facts(std::vector<header>& headers, const dead_letter_facts& facts) {
  headers.insert(headers.end(), {{"kafka_dlt-original-consumer-group", std::string{facts.group}},
                                 {"troupe_dlt-version", "1"},
                                 {"troupe_dlt-attempts", std::to_string(facts.attempts)}});
  if (facts.is_counted) headers.push_back({"troupe_dlt-counted", "1"});
  if (!facts.alias.empty() && facts.alias != facts.group)
    headers.push_back({"troupe_dlt-alias", std::string{facts.alias}});
  headers.insert(headers.end(),
                 {{"kafka_dlt-exception-fqcn", facts.why.type}, {"kafka_dlt-exception-message", facts.why.text}});
}

}  // namespace

const char* java_name(detail::timestamp_type type) {
  if (type == detail::timestamp_type::create_time) return "CreateTime";
  return type == detail::timestamp_type::log_append_time ? "LogAppendTime" : "NoTimestampType";
}

std::string dead_letter_topic(std::string_view topic, const route_options& route) {
  return route.dead_letter_topic.empty() ? fmt::format("{}{}", topic, dead_letter_suffix) : route.dead_letter_topic;
}

output copy_of(const detail::record_data& original, std::string topic) {
  const record source{original};
  output copy{.topic = std::move(topic), .headers = source.headers()};
  if (source.partition() >= 0) copy.partition = source.partition();
  if (source.has_key()) copy.key = source.key();
  if (source.has_value()) copy.value = source.value();
  return copy;
}

output make_dead_letter(const detail::record_data& original, std::string topic, const dead_letter_facts& facts) {
  const record source{original};
  output letter = copy_of(original, std::move(topic));
  letter.headers.insert(letter.headers.end(), {{"kafka_dlt-original-topic", std::string{source.topic()}},
                                               {"kafka_dlt-original-partition", big_endian(source.partition())},
                                               {"kafka_dlt-original-offset", big_endian(source.offset())},
                                               {"kafka_dlt-original-timestamp", big_endian(original.timestamp_ms)},
                                               {"kafka_dlt-original-timestamp-type", java_name(original.stamped_by)}});
  add_facts(letter.headers, facts);
  return letter;
}

output make_dead_letter(output refused, std::string topic, const dead_letter_facts& facts) {
  output letter{std::move(topic), std::move(refused.key), std::move(refused.value), std::move(refused.headers)};
  letter.headers.push_back({"kafka_dlt-original-topic", std::move(refused.topic)});
  add_facts(letter.headers, facts);
  return letter;
}

void drop_error_text(output& dead_letter) { dead_letter.headers.back().value = ""; }

}  // namespace troupe::core
