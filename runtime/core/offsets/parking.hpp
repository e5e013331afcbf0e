// What a commit says about lanes and records that wait. docs/internals/parking.md tells the whole story.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ratio>
#include <vector>

#include "core/offsets/evidence.hpp"

namespace troupe::core {

/// So many of one partition fit the metadata.
inline constexpr std::size_t most_parked_lanes = 64;

/// What a lane's id is the hash of.
enum class lane_source : std::uint8_t { key, lane_key };

/// How many offsets a set has, and a checksum of them that does not depend on their order.
struct offset_tally {
  std::int64_t count = 0;
  std::uint32_t checksum = 0;

  void add(std::int64_t offset) { *this += of(offset); }
  void remove(std::int64_t offset) { *this -= of(offset); }
  void operator+=(const offset_tally& more) { *this = {count + more.count, (checksum + more.checksum) & mask}; }
  void operator-=(const offset_tally& less) { *this = {count - less.count, (checksum - less.checksum) & mask}; }
  friend bool operator==(const offset_tally&, const offset_tally&) = default;

  /// The checksum's bits.
  static constexpr std::uint32_t mask = (1U << 28U) - 1;

 private:
  // Its results are stored, so it must never change.
  static offset_tally of(std::int64_t offset);
};

/// A lane whose unfinished records are left in the log: all of its own from `from` up to `end`.
struct parked_lane {
  std::uint64_t id = 0;
  std::int64_t from = 0;
  std::int64_t end = 0;
  offset_tally records{};       ///< Compaction may have removed some.
  bool from_is_record = false;  ///< Otherwise only nothing before it is unfinished.

  [[nodiscard]] bool spans(std::int64_t offset) const { return from <= offset && offset < end; }
  /// Keeps only what is `within`. Its count is then a guess, and its checksum fits no longer.
  void narrow(offset_range within);
  friend bool operator==(const parked_lane&, const parked_lane&) = default;
};

/// A partition's parked lanes, and how far the others have come. A record is *passed* if it is finished or parked.
struct parking {
  lane_source source = lane_source::key;
  std::vector<parked_lane> lanes{};    ///< By id.
  std::int64_t next = 0;               ///< Every record before it is passed.
  std::vector<offset_range> passed{};  ///< And these, as in `progress::finished`.

  /// Null if that lane is not parked.
  [[nodiscard]] const parked_lane* find(std::uint64_t id) const;
  /// No record from `offset` on is parked.
  void end_lanes_at(std::int64_t offset);
  friend bool operator==(const parking&, const parking&) = default;
};

/// A time of day as commits keep it.
using due_time = std::chrono::sys_time<std::chrono::duration<std::int64_t, std::deci>>;

/// Why a record waits.
enum class wait_reason : std::uint8_t { retry, unavailable, held };

/// An unfinished record that has failed.
struct record_wait {
  std::int64_t offset = 0;
  int attempts = 0;  ///< That it has used.
  wait_reason reason = wait_reason::retry;
  std::optional<due_time> due{};

  friend bool operator==(const record_wait&, const record_wait&) = default;
};

}  // namespace troupe::core
