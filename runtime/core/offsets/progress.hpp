// A partition's progress, and its form in a commit's metadata. docs/reference/guarantees.md describes the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/offsets/evidence.hpp"

namespace troupe::core {

/// Tells a topic from an earlier one of the same name. Each part is the CRC-32 of an id that Kafka gave.
struct log_id {
  std::uint32_t cluster = 0;
  std::uint32_t topic = 0;

  [[nodiscard]] static log_id of(std::string_view cluster_id, std::string_view topic_id);
  /// False across clusters, where a replica that keeps the offsets has an id of its own.
  [[nodiscard]] bool replaces(const log_id& earlier) const {
    return cluster == earlier.cluster && topic != earlier.topic;
  }
  friend bool operator==(const log_id&, const log_id&) = default;
};

/// What is finished: everything before `next`, and the ranges beyond it.
struct progress {
  std::int64_t next = 0;
  std::vector<offset_range> finished{};  ///< Ascending, none empty, none touching `next` or another.
  evidence marks{};                      ///< For quarantine.
  std::optional<log_id> log{};           ///< Whose offsets these are, if that is known.
  /// The newest that was fetched. With it, a later reader can tell whether the log has been truncated since.
  std::optional<std::int32_t> leader_epoch{};
  /// Says that the partition has state, and changes when that starts afresh. For a changelog it is as in `log_id`.
  std::optional<std::uint32_t> state_id{};

  /// No offset from here on is finished.
  [[nodiscard]] std::int64_t end() const { return finished.empty() ? next : finished.back().end; }
  /// Counts what `other` has finished as finished too.
  void add(const progress& other);
  /// Forgets the offsets from `offset` on, which the log no longer has.
  void truncate(std::int64_t offset);
  /// Whether `offset` is finished.
  [[nodiscard]] bool covers(std::int64_t offset) const;
  /// Whether all is finished that `other` has finished.
  [[nodiscard]] bool includes(const progress& other) const;
  /// Whether just that is finished, whatever the marks and the log.
  [[nodiscard]] bool finishes_same_as(const progress& other) const {
    return next == other.next && finished == other.finished;
  }
  friend bool operator==(const progress&, const progress&) = default;
};

/// How many bits of ranges fit into the metadata that a broker takes by default.
inline constexpr std::size_t metadata_bits = 24'000;

/// ASCII of fewer than 4,096 bytes; empty if `next` says it all. The newest ranges are left out if they do not fit,
/// which can only repeat records.
std::string to_metadata(const progress& state);

/// What a commit says.
struct parsed_progress {
  progress state;
  std::string problem{};  ///< Why the metadata was ignored; else empty.
};

/// Reads the metadata that was committed with `offset`.
parsed_progress from_metadata(std::int64_t offset, std::string_view metadata);

}  // namespace troupe::core
