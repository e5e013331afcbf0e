// What entities and expiry keep in a store and its changelog. docs/reference/formats.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/record.hpp>
#include <vector>

namespace troupe::core {

/// Tells one setting of a timer from every other of its entity.
struct timer_id {
  timestamp time{};             ///< When it is due, or when it was set if that is later.
  std::int64_t generation = 0;  ///< The offset of the message that set it.
  std::string name{};           ///< Empty for an expiry.

  friend bool operator==(const timer_id&, const timer_id&) = default;
};

/// A timer in its entity's row.
struct stored_timer {
  timer_id id;
  std::string message_name{};
  std::string message{};

  friend bool operator==(const stored_timer&, const stored_timer&) = default;
};

/// All of one entity. It is the truth about its timers, of which the timer index only says when to look.
struct entity_row {
  std::optional<std::string> state{};
  std::vector<stored_timer> timers{};

  friend bool operator==(const entity_row&, const entity_row&) = default;
};

/// A row of a partition's timer index, which is all in its key. The keys sort by time.
struct index_entry {
  timer_id timer;
  std::string owner;  ///< An entity's id, or the key of a value that expires.

  friend bool operator==(const index_entry&, const index_entry&) = default;
};

/// How many entities and timers there are, or a change in that.
struct census {
  std::int64_t entities = 0;
  std::int64_t timers = 0;

  census& operator+=(const census& more) {
    entities += more.entities;
    timers += more.timers;
    return *this;
  }
  friend bool operator==(const census&, const census&) = default;
};

/// The timer index has the keys from the first up to the second.
inline constexpr std::string_view index_begin = "2";
inline constexpr std::string_view index_end = "3";
/// The value of each of its rows, which is the version of its key.
inline constexpr const char* index_value = "1";

/// The keys of an entity's row, of the time at which the value under `key` expires, and of a partition's census.
std::string entity_key(std::string_view id);
std::string expiry_key(std::string_view key);
std::string census_key(std::optional<int> tier);
std::string index_key(const index_entry& entry);

std::string pack(const entity_row& row);
std::string pack(const census& counts);

/// These throw `std::runtime_error` for bytes that are damaged, or of another format or version.
entity_row unpack_entity(std::string_view bytes);
census unpack_census(std::string_view bytes);
index_entry unpack_index_key(std::string_view key);

/// The time in an index key. For `index_begin`, the earliest that there is.
timestamp time_in(std::string_view index_key);

}  // namespace troupe::core
