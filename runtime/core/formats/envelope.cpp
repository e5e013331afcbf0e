// A line in the value stands in for headers, which would cost librdkafka more than all the rest of a record.
#include "core/formats/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <utility>

#include "core/base/partitioner.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view message_word = "message/1";
constexpr std::string_view timer_word = "timer/1";

[[noreturn]] void refuse_foreign_record() {
  throw std::invalid_argument{"Troupe did not write this record of a mailbox; write to one of the entity's sources"};
}

// Up to the separator, which it drops, or else all that is left.
std::string_view take_until(char separator, std::string_view& rest) {
  const std::size_t end = std::min(rest.find(separator), rest.size());
  return std::exchange(rest, rest.substr(std::min(end + 1, rest.size()))).substr(0, end);
}

template <class Number>
Number take_number(std::string_view& line) {
  const std::string_view digits = take_until(' ', line);
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) refuse_foreign_record();
  return number;
}

output addressed(const mailbox_topic& mailbox, std::string_view id, std::string value) {
  return {mailbox.name, std::string{id}, std::move(value), {}, partition_of(id, mailbox.partitions)};
}

}  // namespace

output make_envelope(const mailbox_topic& mailbox, std::string_view id, const detail::encoded_message& message,
                     const std::optional<entity_address>& sender) {
  const std::string ending = sender ? fmt::format(" {} {}\n{}", sender->type, sender->id.size(), sender->id) : "\n";
  std::string value;
  value.reserve(message_word.size() + 1 + message.name.size() + ending.size() + message.bytes.size());
  value.append(message_word).append(" ").append(message.name).append(ending).append(message.bytes);
  return addressed(mailbox, id, std::move(value));
}

output make_tick(const mailbox_topic& mailbox, const index_entry& due) {
  const auto& [time, generation, name] = due.timer;
  return addressed(mailbox, due.owner,
                   fmt::format("{} {} {}\n{}", timer_word, time.time_since_epoch().count(), generation, name));
}

std::variant<envelope, timer_id> open_envelope(std::string_view value) {
  std::string_view line = take_until('\n', value);
  const std::string_view kind = take_until(' ', line);
  if (kind == timer_word) {
    return timer_id{timestamp{std::chrono::milliseconds{take_number<std::int64_t>(line)}},
                    take_number<std::int64_t>(line), std::string{value}};
  }
  if (kind != message_word) {
    if (!kind.starts_with("message/") && !kind.starts_with("timer/")) refuse_foreign_record();
    throw detail::unreadable{"a later Troupe wrote this record of a mailbox; upgrade this member"};
  }
  const std::string_view name = take_until(' ', line);
  if (line.empty()) return envelope{name, value};
  const std::string_view type = take_until(' ', line);
  const auto size = take_number<std::size_t>(line);
  if (size > value.size()) refuse_foreign_record();
  return envelope{name, value.substr(size), entity_address{std::string{type}, std::string{value.substr(0, size)}}};
}

}  // namespace troupe::core
