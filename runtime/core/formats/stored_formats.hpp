// What Troupe keeps in inboxes and state stores. docs/reference/formats.md lists the formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/record.hpp>
#include <vector>

#include "core/offsets/progress.hpp"

namespace troupe::core {

/// Where a record was first read.
struct coordinates {
  topic_partition source;
  std::uint32_t topic_id = 0;  ///< As in `log_id`; 0 if the brokers give none.
  std::int64_t offset = 0;

  friend bool operator==(const coordinates&, const coordinates&) = default;
};

/// Troupe creates the topics of all but the first kind.
enum class output_kind : std::uint8_t { emitted, dead_letter, retry_copy, changelog };

/// The outputs of a record that went through an inbox.
struct outbox {
  coordinates origin;
  std::vector<output> outputs;
};

/// The checkpoint of a store that is the state's home.
struct store_checkpoint {
  progress state;  ///< Without its marks, which only Kafka keeps.
  std::vector<std::pair<output_kind, output>> unsent{};
};

/// The checkpoint of a store that follows a changelog.
struct changelog_checkpoint {
  std::uint32_t topic_id = 0;
  std::int64_t next = 0;  ///< The store has every change before this offset.
  timestamp written{};
};

/// Each begins with its name and version.
std::string pack(const coordinates& origin, const std::vector<output>& outputs);
std::string pack(const store_checkpoint& checkpoint);
std::string pack(const changelog_checkpoint& checkpoint);
/// Only what is finished, and in which log.
std::string pack(const progress& state);

/// These throw `std::runtime_error` for bytes that are damaged, or of another format or version.
outbox unpack_outbox(std::string_view bytes);
store_checkpoint unpack_store_checkpoint(std::string_view bytes);
changelog_checkpoint unpack_changelog_checkpoint(std::string_view bytes);
progress unpack_progress(std::string_view bytes);

/// The key under which state says which records it has counted: its partition's, or those of one of its retry topics.
/// No lane's key begins like it.
std::string progress_key(std::optional<int> tier);

/// What a lane's keys in a store and a changelog begin with. Null is the lane of null keys, or of a whole partition.
std::string state_prefix(std::optional<std::string_view> lane);

}  // namespace troupe::core
