// A dead letter, whoever wrote it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/record.hpp>
#include <vector>

#include "core/attempt/attempt.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace troupe::dlq {

/// Says how often a record has been replayed. Consumers take it for one of the record's own headers.
inline constexpr std::string_view replays_header = "troupe_dlt-replays";

/// A letter's place in its dead-letter topic.
struct position {
  std::int32_t partition = 0;  ///< Its partition.
  std::int64_t offset = 0;     ///< Its offset there.

  /// Orders by partition, then by offset.
  friend std::strong_ordering operator<=>(const position&, const position&) = default;
};

/// Such as `3:17`, which `--offsets` takes.
std::string to_string(const position& place);

/// Whose headers a letter has.
enum class dialect { unknown, troupe, newer_troupe, spring, spring_retry, connect };

/// Such as `spring-retry`.
std::string_view name_of(dialect writer);

/// Where a letter's record was read. What the letter does not say, or says in a damaged header, is left out.
struct origin {
  std::optional<std::string> topic{};                                       ///< Always a valid name.
  std::optional<std::int32_t> partition{};                                  ///< Never negative.
  std::optional<std::int64_t> offset{};                                     ///< Likewise.
  std::optional<timestamp> time{};                                          ///< The record's own.
  detail::timestamp_type stamped_by = detail::timestamp_type::create_time;  ///< Who set that time.
};

/// A record of a dead-letter topic, with its writer's headers taken apart from the record's own.
struct letter {
  position place{};                    ///< Where the letter is.
  timestamp time{};                    ///< The letter's timestamp.
  std::optional<std::string> key{};    ///< The record's, or null.
  std::optional<std::string> value{};  ///< Likewise.
  std::vector<header> headers{};       ///< The record's own, without the count of replays.
  dialect writer = dialect::unknown;   ///< The last to add its headers.
  origin source{};                     ///< Where the record failed.
  std::optional<std::string> group{};  ///< For whom it failed.
  core::failure why{};                 ///< Its text is of any length.
  std::vector<header> details{};       ///< What else the writer says, such as `stacktrace`.
  int replays = 0;                     ///< How often the record was replayed before it failed this time.
  std::uint32_t checksum = 0;          ///< Of the whole letter.
  bool is_counted = false;             ///< The route's state has counted the record.
  std::optional<std::string> alias{};  ///< What stands for the group in the names of its topics.
};

/// Any record is a letter, if only one that says nothing about itself.
letter read_letter(kafka::stored_record record);

}  // namespace troupe::dlq
