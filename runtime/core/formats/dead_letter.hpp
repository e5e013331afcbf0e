// The copy of a record that is out of attempts. docs/reference/formats.md lists its headers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <troupe/options.hpp>

#include "core/attempt/attempt.hpp"

namespace troupe::core {

/// What follows a topic's name in that of its default dead-letter topic.
inline constexpr std::string_view dead_letter_suffix = "-dlt";

/// Where the dead letters of `topic` go.
std::string dead_letter_topic(std::string_view topic, const route_options& route);

/// Java's name for who set a record's time.
const char* java_name(detail::timestamp_type type);

/// The record's key, value and headers, for the same partition number of `topic`.
output copy_of(const detail::record_data& original, std::string topic);

/// What a dead letter says about its record.
struct dead_letter_facts {
  std::string_view group;
  failure why;
  int attempts;
  bool is_counted = false;   ///< The route's state has the record, or may have, so a replay could count it again.
  std::string_view alias{};  ///< What stands for the group in the names of its topics.
};

/// The record's key, value and headers, then Spring Kafka's headers.
output make_dead_letter(const detail::record_data& original, std::string topic, const dead_letter_facts& facts);

/// For an output that its topic refuses, when the record that made it is no longer known. That topic counts as its
/// source, and it has no partition or offset there.
output make_dead_letter(output refused, std::string topic, const dead_letter_facts& facts);

/// Empties the error text of a dead letter or a retry copy that a broker found too large.
void drop_error_text(output& dead_letter);

}  // namespace troupe::core
