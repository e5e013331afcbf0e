#include "core/formats/retry_copy.hpp"

#include <algorithm>
#include <limits>

#include "core/formats/dead_letter.hpp"
#include "core/formats/java_numbers.hpp"
#include "core/mailbox/chunk.hpp"

namespace troupe::core {
namespace {

// The first of the added headers. Whatever comes before the last one of this name is the record's own.
constexpr const char* version_header = "troupe_retry-version";
constexpr const char* topic_header = "kafka_original-topic";
constexpr const char* partition_header = "kafka_original-partition";
constexpr const char* offset_header = "kafka_original-offset";
constexpr const char* time_header = "kafka_original-timestamp";
constexpr const char* time_type_header = "kafka_original-timestamp-type";
constexpr const char* attempt_header = "retry_topic-attempts";
constexpr const char* due_header = "retry_topic-backoff-timestamp";
constexpr const char* failure_type_header = "kafka_exception-fqcn";

constexpr std::int64_t highest_attempt = std::numeric_limits<int>::max() / 2;

timestamp time_at(std::int64_t ms) { return timestamp{std::chrono::milliseconds{ms}}; }

}  // namespace

void add_retry_headers(output& record, const retry_info& info, std::string_view group, const failure& why) {
  const std::int64_t time = info.time.time_since_epoch().count();
  record.headers.insert(record.headers.end(), {{version_header, "1"},
                                               {topic_header, info.source.topic},
                                               {partition_header, big_endian(info.source.partition)},
                                               {offset_header, big_endian(info.offset)},
                                               {time_header, big_endian(time)},
                                               {time_type_header, java_name(info.stamped_by)},
                                               {"kafka_dlt-original-consumer-group", std::string{group}},
                                               {attempt_header, big_endian(info.attempt)},
                                               {due_header, big_integer(info.due.time_since_epoch().count())},
                                               {"retry_topic-original-timestamp", big_integer(time)},
                                               {failure_type_header, why.type},
                                               {"kafka_exception-message", why.text}});
}

std::optional<retry_info> read_retry_info(const record_data& copy) {
  const record stored{copy};
  const auto number = [&](const char* name) { return read_number(stored.header(name)); };
  const std::optional<std::string_view> topic = stored.header(topic_header);
  const std::optional<std::int64_t> partition = number(partition_header);
  const std::optional<std::int64_t> offset = number(offset_header);
  if (!stored.header(version_header) || !topic || !partition || !offset) return std::nullopt;

  constexpr std::int64_t longest_wait = std::chrono::milliseconds{longest_retry_wait}.count();
  const std::int64_t written = std::clamp<std::int64_t>(copy.timestamp_ms, 0, INT64_MAX - longest_wait);
  retry_info info{
      .source = {std::string{*topic}, static_cast<std::int32_t>(*partition)},
      .offset = *offset,
      .time = time_at(number(time_header).value_or(copy.timestamp_ms)),
      .attempt = static_cast<int>(std::clamp<std::int64_t>(number(attempt_header).value_or(1), 1, highest_attempt)),
      .due = time_at(std::clamp<std::int64_t>(number(due_header).value_or(0), 0, written + longest_wait))};
  for (const auto type : {detail::timestamp_type::none, detail::timestamp_type::log_append_time}) {
    if (stored.header(time_type_header) == java_name(type)) info.stamped_by = type;
  }
  return info;
}

std::string_view failure_type_in(const record_data& copy) {
  return record{copy}.header(failure_type_header).value_or("");
}

record_data original_of(const record_data& copy, const retry_info& info) {
  record_data original = copy;
  original.source = &info.source;
  original.offset = info.offset;
  original.timestamp_ms = info.time.time_since_epoch().count();
  original.stamped_by = info.stamped_by;
  original.headers_size = size_of_headers_before(copy, version_header);
  return original;
}

}  // namespace troupe::core
