// What Kafka accepts as a record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <troupe/record.hpp>

#include "core/attempt/packed_output.hpp"

namespace troupe::core {

/// The rule that `is_topic_name` checks, for error messages.
inline constexpr std::string_view topic_name_rule = "use 1 to 249 letters, digits, '.', '_' or '-'";

/// What to do when the brokers do not acknowledge a write.
inline constexpr const char* fix_for_silence =
    "check that each partition has a leader and min.insync.replicas replicas in sync, and that no quota is used up";

/// The most characters in a topic's name.
inline constexpr std::size_t longest_topic_name = 249;

/// Whether a topic's name may have this character.
bool fits_topic_name(char c);

/// Whether a broker would accept `name`.
bool is_topic_name(std::string_view name);

/// The most bytes that a batch with only this record takes.
std::size_t wire_size(const output& record);

/// What the budget charges until the record is acknowledged. The sink and librdkafka each hold a copy.
inline std::int64_t cost_of(const packed_output& record) {
  return static_cast<std::int64_t>(2 * record.wire_size()) + 512;
}

/// Throws `invalid_output` if the record could never be written.
void check_output(const output& record, std::size_t largest);

}  // namespace troupe::core
