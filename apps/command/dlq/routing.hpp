// Where a replay sends a letter, and as what.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <troupe/record.hpp>
#include <variant>

#include "command/dlq/letter.hpp"

namespace troupe::dlq {

/// What the user has said about where letters go.
struct routing {
  bool to_source = false;               ///< To the original topic, and not the group's retry topic.
  int most_replays = 3;                 ///< Of one record.
  std::optional<std::string> group{};   ///< For letters that name none.
  std::optional<std::string> source{};  ///< The original topic of letters that name none.
  bool count_again = false;             ///< Also replay records that their route's state has counted.
  std::optional<std::string> alias{};   ///< That of `group`, in place of what its letters say.
};

/// Where a letter goes.
struct destination {
  std::string topic{};                 ///< The one that is written.
  std::string source{};                ///< The one where the record failed.
  std::optional<std::string> group{};  ///< For whom. Unknown only if the topic is the source.

  /// Orders by topic first.
  friend auto operator<=>(const destination&, const destination&) = default;
};

/// Why a letter cannot go anywhere.
struct obstacle {
  std::string reason;  ///< With the fix.
};

/// Guesses nothing. `topics` has the cluster's partition counts.
std::variant<destination, obstacle> route(const letter& dead, const routing& rules,
                                          const std::map<std::string, int>& topics);

/// The record to write to where `route` has sent `dead`, a topic with this many `partitions`. It names no
/// partition if that topic lacks the original one.
output make_replay(letter dead, const destination& target, int partitions);

}  // namespace troupe::dlq
