// The records of a mailbox. docs/reference/formats.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/detail/entity_spec.hpp>
#include <variant>

#include "core/formats/entity_formats.hpp"

namespace troupe::core {

/// A type of entity's topic.
struct mailbox_topic {
  std::string name;
  std::int32_t partitions;
};

/// A message. It points into its record.
struct envelope {
  std::string_view message_name;
  std::string_view message{};
  std::optional<entity_address> sender{};
};

/// The record that gives an entity a message.
output make_envelope(const mailbox_topic& mailbox, std::string_view id, const detail::encoded_message& message,
                     const std::optional<entity_address>& sender);
/// The record that tells an entity that one of its timers is due: a tick.
output make_tick(const mailbox_topic& mailbox, const index_entry& due);

/// Throws `detail::unreadable` for a later version, and `std::invalid_argument` for what Troupe has not written.
std::variant<envelope, timer_id> open_envelope(std::string_view value);

}  // namespace troupe::core
