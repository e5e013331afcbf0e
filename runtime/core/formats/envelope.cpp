#include "core/formats/envelope.hpp"

#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

#include "core/base/partitioner.hpp"

namespace troupe::core {
namespace {

constexpr const char* message_header = "troupe_message";
constexpr const char* timer_header = "troupe_timer";
constexpr const char* sender_header = "troupe_sender";
constexpr std::string_view envelope_version = "1/";

[[noreturn]] void refuse_foreign_record() {
  throw std::invalid_argument{"Troupe did not write this record of a mailbox; write to one of the entity's sources"};
}

// Up to the next slash, which it drops.
std::string_view take_part(std::string_view& rest) {
  const std::size_t slash = rest.find('/');
  if (slash == std::string_view::npos) refuse_foreign_record();
  return std::exchange(rest, rest.substr(slash + 1)).substr(0, slash);
}

std::int64_t take_number(std::string_view& rest) {
  const std::string_view digits = take_part(rest);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) refuse_foreign_record();
  return number;
}

std::string_view after_version(std::string_view value) {
  if (take_number(value) == 1) return value;
  throw detail::unreadable{"a later Troupe wrote this record of a mailbox; upgrade this member"};
}

output addressed(const mailbox_topic& mailbox, std::string_view id, std::string value) {
  return {mailbox.name, std::string{id}, std::move(value), {}, partition_of(id, mailbox.partitions)};
}

}  // namespace

output make_envelope(const mailbox_topic& mailbox, std::string_view id, detail::encoded_message message,
                     const std::optional<entity_address>& sender) {
  output made = addressed(mailbox, id, std::move(message.bytes));
  made.headers.push_back({message_header, std::string{envelope_version}.append(message.name)});
  if (sender) made.headers.push_back({sender_header, sender->type + '/' + sender->id});
  return made;
}

output make_tick(const mailbox_topic& mailbox, const index_entry& due) {
  output made = addressed(mailbox, due.owner, "");
  made.headers.push_back(
      {timer_header, fmt::format("{}{}/{}/{}", envelope_version, due.timer.time.time_since_epoch().count(),
                                 due.timer.generation, due.timer.name)});
  return made;
}

std::variant<envelope, timer_id> open_envelope(const record& stored) {
  if (const std::optional<std::string_view> name = stored.header(message_header)) {
    envelope found{after_version(*name)};
    if (std::optional<std::string_view> sender = stored.header(sender_header)) {
      found.sender = entity_address{std::string{take_part(*sender)}, std::string{*sender}};
    }
    return found;
  }
  std::string_view rest = after_version(stored.header(timer_header).value_or(""));
  return timer_id{timestamp{std::chrono::milliseconds{take_number(rest)}}, take_number(rest), std::string{rest}};
}

}  // namespace troupe::core
