#include "command/dlq/letter.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <initializer_list>
#include <ranges>
#include <span>
#include <utility>

#include "core/attempt/outputs.hpp"
#include "core/formats/dead_letter.hpp"
#include "core/formats/java_numbers.hpp"

namespace troupe::dlq {
namespace {

using header_span = std::span<const header>;
using maybe_text = std::optional<std::string>;

constexpr std::string_view plain_prefix = "kafka_dlt-";
constexpr std::string_view retry_prefix = "kafka_";
constexpr std::string_view connect_prefix = "__connect.errors.";
constexpr std::string_view group_header = "kafka_dlt-original-consumer-group";  // In both of Spring's families.
constexpr std::string_view version_header = "troupe_dlt-version";

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

dialect family_of(std::string_view name) {
  if (name.starts_with(connect_prefix)) return dialect::connect;
  if (name.starts_with(plain_prefix) && name != group_header) return dialect::spring;
  const bool retry = starts_with_any(name, {"kafka_original-", "kafka_exception-", "kafka_key-exception-"});
  return retry ? dialect::spring_retry : dialect::unknown;
}

bool is_bookkeeping(std::string_view name, dialect writer) {
  if (family_of(name) == writer) return true;
  if (writer == dialect::connect) return false;
  if (name == group_header || name == "kafka_deliveryAttempt") return true;
  return writer == dialect::spring ? name.starts_with("troupe_dlt-")
                                   : starts_with_any(name, {"retry_topic-", "troupe_retry-"});
}

// From the last header called `name` to the end; empty if there is none.
header_span from_last(header_span headers, std::string_view name) {
  const auto found = std::ranges::find(headers.rbegin(), headers.rend(), name, &header::name);
  return headers.last(found == headers.rend() ? 0 : static_cast<std::size_t>(found - headers.rbegin()) + 1);
}

maybe_text last_value(header_span headers, std::string_view prefix, std::string_view rest = "") {
  const header_span tail = from_last(headers, fmt::format("{}{}", prefix, rest));
  return tail.empty() ? std::nullopt : tail.front().value;
}

template <class Number>
std::optional<Number> binary_count(const maybe_text& bytes) {
  if (!bytes || bytes->size() != sizeof(Number) || core::read_number(bytes) < 0) return std::nullopt;
  return static_cast<Number>(*core::read_number(bytes));
}

template <class Number>
std::optional<Number> decimal_count(const maybe_text& text) {
  Number number = 0;
  return text && absl::SimpleAtoi(*text, &number) && number >= 0 ? std::optional{number} : std::nullopt;
}

maybe_text topic_name(maybe_text name) { return name && core::is_topic_name(*name) ? std::move(name) : std::nullopt; }

void add_detail(letter& into, const char* name, maybe_text value) {
  if (value) into.details.push_back({name, std::move(value)});
}

// `hop` begins at the topic's header, so a header that the last writer left out is not taken from an earlier one.
void read_spring_origin(header_span hop, std::string_view prefix, letter& into) {
  origin& source = into.source;
  source.topic = topic_name(last_value(hop, prefix, "original-topic"));
  source.partition = binary_count<std::int32_t>(last_value(hop, prefix, "original-partition"));
  source.offset = binary_count<std::int64_t>(last_value(hop, prefix, "original-offset"));
  if (const auto ms = core::read_number(last_value(hop, prefix, "original-timestamp"))) {
    source.time = timestamp{std::chrono::milliseconds{*ms}};
  }
  for (const auto type : {detail::timestamp_type::none, detail::timestamp_type::log_append_time}) {
    if (last_value(hop, prefix, "original-timestamp-type") == core::java_name(type)) source.stamped_by = type;
  }
  into.group = last_value(hop, group_header);
  if (into.group && (into.group->empty() || into.group->find('\0') != std::string::npos)) into.group.reset();
}

// Spring wraps whatever a listener throws, so the cause tells more than the exception does.
void read_spring_error(header_span headers, std::string_view prefix, letter& into) {
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (maybe_text value = last_value(headers, prefix, name)) return value;
    }
    return maybe_text{};
  };
  into.why = {first_of({"exception-cause-fqcn", "exception-fqcn", "key-exception-fqcn"}).value_or(""),
              first_of({"exception-message", "key-exception-message"}).value_or("")};
  add_detail(into, "stacktrace", first_of({"exception-stacktrace", "key-exception-stacktrace"}));
}

void read_connect(header_span headers, letter& into) {
  const auto field = [&](std::string_view name) { return last_value(headers, connect_prefix, name); };
  into.source = {.topic = topic_name(field("topic")),
                 .partition = decimal_count<std::int32_t>(field("partition")),
                 .offset = decimal_count<std::int64_t>(field("offset")),
                 .time = into.time};  // Connect gives a letter its record's.
  into.why = {field("exception.class.name").value_or(""), field("exception.message").value_or("")};
  add_detail(into, "connector", field("connector.name"));
  add_detail(into, "stage", field("stage"));
  add_detail(into, "stacktrace", field("exception.stacktrace"));
}

void take_apart(std::vector<header>& headers, letter& into) {
  for (const header& each : headers) {
    if (const dialect family = family_of(each.name); family != dialect::unknown) into.writer = family;
  }
  if (into.writer == dialect::unknown) return;
  if (into.writer == dialect::connect) {
    read_connect(headers, into);
  } else {
    const std::string_view prefix = into.writer == dialect::spring ? plain_prefix : retry_prefix;
    const header_span hop = from_last(headers, fmt::format("{}original-topic", prefix));
    read_spring_origin(hop, prefix, into);
    // Troupe adds one block and leaves the rest alone, even what an earlier writer added.
    if (const maybe_text version = last_value(hop, version_header); version && into.writer == dialect::spring) {
      into.writer = version == "1" ? dialect::troupe : dialect::newer_troupe;
      read_spring_error(hop, prefix, into);
      add_detail(into, "attempts", last_value(hop, "troupe_dlt-attempts"));
      into.is_counted = last_value(hop, "troupe_dlt-counted").has_value();
      into.alias = topic_name(last_value(hop, "troupe_dlt-alias"));
      return headers.resize(headers.size() - hop.size());
    }
    read_spring_error(headers, prefix, into);
  }
  std::erase_if(headers, [&](const header& each) { return is_bookkeeping(each.name, into.writer); });
}

std::uint32_t checksum_of(const kafka::stored_record& record) {
  uLong sum = 0;
  const auto add = [&](const std::string& bytes) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  add(core::big_endian(record.timestamp.time_since_epoch().count()));
  if (record.key) add(*record.key);
  if (record.value) add(*record.value);
  for (const header& each : record.headers) {
    add(each.name);
    if (each.value) add(*each.value);
  }
  return static_cast<std::uint32_t>(sum);
}

}  // namespace

std::string to_string(const position& place) { return fmt::format("{}:{}", place.partition, place.offset); }

std::string_view name_of(dialect writer) {
  switch (writer) {
    case dialect::troupe:
    case dialect::newer_troupe:
      return "troupe";
    case dialect::spring:
      return "spring";
    case dialect::spring_retry:
      return "spring-retry";
    case dialect::connect:
      return "connect";
    case dialect::unknown:
      break;
  }
  return "unknown";
}

letter read_letter(kafka::stored_record record) {
  letter read{.place = {record.partition, record.offset},
              .time = record.timestamp,
              .replays = decimal_count<int>(last_value(record.headers, replays_header)).value_or(0),
              .checksum = checksum_of(record)};
  take_apart(record.headers, read);
  std::erase_if(record.headers, [](const header& each) { return each.name == replays_header; });
  read.key = std::move(record.key);
  read.value = std::move(record.value);
  read.headers = std::move(record.headers);
  return read;
}

}  // namespace troupe::dlq
