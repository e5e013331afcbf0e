// Which letters have been replayed. docs/reference/formats.md describes the topic that keeps it.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "command/dlq/letter.hpp"

namespace troupe::dlq {

/// The topic with the ledger of `dead_letter_topic`. Its name is also the transactional id of a replay.
std::string ledger_topic(std::string_view dead_letter_topic);

/// Takes one bit for each offset, in blocks.
class position_set {
 public:
  /// How many offsets a block has.
  static constexpr std::int64_t block_size = 4'096;

  /// Adds `place`, or takes it out.
  void set(position place, bool member = true);
  /// Whether `place` is in it.
  [[nodiscard]] bool contains(position place) const;

 private:
  friend class ledger;
  std::map<position, std::bitset<block_size>> blocks_;
};

/// A letter as it was when it was replayed. If another is at its offset now, the ledger is about an earlier topic.
struct witness {
  std::int64_t offset = 0;     ///< Where it was.
  std::uint32_t checksum = 0;  ///< What it was.
};

/// The sum of a ledger topic's entries.
class ledger {
 public:
  /// The text of one record of the ledger topic.
  struct entry {
    std::int32_t partition = 0;  ///< The one of the dead-letter topic that it is about.
    std::string text{};          ///< JSON of a few kilobytes at most.
  };

  /// Entries that say that `places`, all of one partition, were replayed. `last` is the highest of them.
  static std::vector<entry> note(const position_set& places, const witness& last);
  /// Entries that make `places` count as not replayed.
  static std::vector<entry> forget(const position_set& places);

  /// Takes in the next entry. False if it is damaged, or of a later version.
  [[nodiscard]] bool apply(std::string_view text);

  /// Whether the letter at `place` was replayed.
  [[nodiscard]] bool has(position place) const { return replayed_.contains(place); }
  /// For each partition, the highest letter that was ever replayed.
  [[nodiscard]] const std::map<std::int32_t, witness>& witnesses() const { return witnesses_; }

 private:
  static std::vector<entry> entries(const position_set& places, const witness* last);

  position_set replayed_;
  std::map<std::int32_t, witness> witnesses_;
};

}  // namespace troupe::dlq
