// What a partition's commits say about the ends of its owners. docs/internals/quarantine.md tells the whole story.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>

namespace troupe::core {

/// The offsets from `begin` up to, but not including, `end`.
struct offset_range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  friend bool operator==(const offset_range&, const offset_range&) = default;
};

/// Every offset that a record can have.
inline constexpr offset_range all_offsets{0, std::numeric_limits<std::int64_t>::max()};

/// How closely a partition's records are watched. Each unclean end that they may explain moves it one further.
enum class suspicion : std::uint8_t {
  none,
  noted,     ///< They run at full speed.
  windowed,  ///< They run in windows, each committed first.
  isolated,  ///< Likewise, and nothing else runs meanwhile.
};

/// All that the next owner needs to tell which record kills the process. A record is accused by its first kill, and
/// convicted once it has `kills_for_verdict`.
struct evidence {
  bool open = false;  ///< An owner has the partition. If the next one reads this, that owner did not end cleanly.
  suspicion level = suspicion::none;
  std::int64_t horizon = 0;              ///< When isolated, the suspects are the unfinished records before this.
  std::int64_t step = 0;                 ///< When isolated, the width of a window.
  std::optional<offset_range> window{};  ///< No record outside it is running.
  std::map<std::int64_t, int> kills{};   ///< How often each of these offsets was running alone at an unclean end.
  bool rerun_counts = false;             ///< The window is an accused record, and a death now adds to its kills.
  std::set<std::int64_t> proven{};       ///< The accused since whose first kill a record of the route has succeeded.
  int unproven_verdicts = 0;             ///< Since the last such success.
  std::chrono::seconds lived{};          ///< The longest that a recent owner had the partition before its unclean end.
  int broken_waits = 0;                  ///< How many owners in a row died before an accused record could run again.

  friend bool operator==(const evidence&, const evidence&) = default;
};

/// `kills` holds no more, so that it fits the metadata.
inline constexpr std::size_t most_accused = 64;

/// No count in the evidence grows beyond this.
inline constexpr int largest_count = 999;

/// What the next success of a route would settle, in one of its partitions or in all.
struct doubts {
  int accused = 0;   ///< Records that are accused without proof.
  int verdicts = 0;  ///< Records that were convicted without it.

  friend bool operator==(const doubts&, const doubts&) = default;
};

/// For this value of `troupe.quarantine.kills`. An accused record always gets another run, so it is never 1.
int kills_for_verdict(std::size_t setting);

/// What a new owner makes of the evidence that it finds. `verdict_at` is 0 if quarantine is off.
evidence take_over(evidence found, int verdict_at);

}  // namespace troupe::core
