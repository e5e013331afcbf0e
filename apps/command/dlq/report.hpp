// What a replay did, or would do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "command/dlq/routing.hpp"

namespace troupe::dlq {

/// The letters for one destination.
struct shipment {
  std::int64_t planned = 0;              ///< How many are to go.
  std::int64_t written = 0;              ///< How many have gone.
  bool group_assumed = false;            ///< Whether some go there only because of `--group`.
  bool foreign = false;                  ///< Whether some were not written by Troupe.
  std::int32_t last_partition = 0;       ///< The highest of their original partitions.
  std::string cannot_grow{};             ///< Why the retry topic lacks that partition, with the fix; else empty.
  std::set<std::string> other_groups{};  ///< Who else will get them, with `--to-source`.
};

/// Letters that cannot be replayed for one reason.
struct held_letters {
  std::int64_t count = 0;            ///< How many.
  std::vector<position> examples{};  ///< The first few.
};

/// Accounts for every letter that passes the filter, in bounded memory.
struct report {
  std::map<destination, shipment> shipments{};  ///< Those that go somewhere.
  std::int64_t replayed_before = 0;             ///< Those that the ledger has.
  std::map<std::string, held_letters> held{};   ///< The rest, by reason.

  /// Counts a letter that cannot be replayed.
  void hold(position place, const std::string& reason);
  /// The sum of one count of all shipments.
  [[nodiscard]] std::int64_t total(std::int64_t shipment::*count) const;
};

/// Prints lines for a person.
void print_text(const report& outcome, bool dry_run);
/// Prints one line for a script. `finished` says whether the replay got to its end.
void print_json(const report& outcome, bool dry_run, bool finished);

}  // namespace troupe::dlq
