// What the auditor remembers. It comes from what handlers, sinks and brokers saw, never from Troupe's own state.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <troupe/outcome.hpp>
#include <vector>

#include "simulation/broker.hpp"

namespace troupe::seeded {

/// Where a handler's outputs go.
enum class destination : std::uint8_t { topic, sink };

struct output_history {
  std::uint64_t last_copy = 0;  ///< Its place among all the writes of the run.
  bool acknowledged = false;
};

/// One record under one assignment.
struct record_history {
  const input* what;
  record_history* previous;  ///< The one before it in its lane, of those that this assignment must run.
  int calls = 0;
  int free_calls = 0;  ///< Those that cannot have used an attempt.
  bool done = false;
  bool rejected = false;
  bool overtaken = false;      ///< The next record of its lane has started.
  int doubtful_writes = 0;     ///< Writes of its item that failed, were slow or have not ended.
  bool dead_lettered = false;  ///< Or copied to a retry topic.
  bool convicted = false;      ///< Its dead letter is quarantine's.
  bool is_held = false;        ///< It counts in its assignment's `held`.
  timestamp not_before{};      ///< As its handler has asked, here or under an earlier owner.
  time_point last_call_at{};
  time_point first_done_at = core::never;
  time_point item_written_at = core::never;
  std::int64_t unacknowledged_bytes = 0;
  std::array<output_history, 2> outputs{};  ///< By `destination`.

  [[nodiscard]] output_history& output(destination to) { return outputs.at(static_cast<std::size_t>(to)); }
  /// Whether all that is asked of this record itself has happened.
  [[nodiscard]] bool complete() const {
    return dead_lettered ||
           (done && (!what->emits || outputs[0].acknowledged) && (!what->sends || outputs[1].acknowledged));
  }
};

struct process_history;

/// One partition's stay with one partition actor.
struct assignment_history {
  enum class phase : std::uint8_t {
    owned,
    ended,   ///< The poller has let it go, and the actors may not know yet.
    fenced,  ///< The actors have had their turns since.
  };

  std::size_t number;
  process_history& process;
  const partition_log& log;
  const route_shape& shape;
  const route_options& route;
  core::progress inherited;
  core::progress claimed;  ///< By its last commit.
  std::map<std::int64_t, record_history> records{};
  std::map<std::size_t, record_history*> newest_in_lane{};
  std::set<std::size_t> parkable{};  ///< Lanes that have waited, so that their records may have left memory.
  phase now = phase::owned;
  std::optional<time_point> leaving_since{};
  bool lease_lapsed = false;
  bool had_overdue_call = false;
  core::evidence stored{};                                   ///< By the last of its commits that the brokers took.
  std::pair<std::int64_t, std::string> last_stored{-1, ""};  ///< That commit's offset and metadata.
  bool ended_by_killer = false;
  time_point began{};
  const assignment_history* before_rewind = nullptr;  ///< Its attempts still count.
  bool was_set_back = false;                          ///< A transaction of its own, or its store, has failed.

  bool has_actor = false;
  std::int64_t position = 0;  ///< Of its fetch.
  core::load held{};          ///< Its records that are not complete, and cannot be parked.
  core::load charged{};       ///< What Troupe's budget says that it holds.
  std::int64_t largest_share_bytes = 0;
  std::int64_t unacknowledged_bytes = 0;

  /// Whether compaction may have removed the record while it was only in the log.
  [[nodiscard]] bool may_have_lost(const record_history& record) const {
    return record.what->compacted && !record.complete() && parkable.contains(record.what->lane);
  }
  /// The one before it in its lane that must run first, or null.
  [[nodiscard]] const record_history* before(const record_history& record) const {
    const record_history* earlier = record.previous;
    while (earlier != nullptr && may_have_lost(*earlier)) earlier = earlier->previous;
    return earlier;
  }
};

/// One call of a handler.
struct call_history {
  std::size_t number;
  assignment_history& assignment;
  record_history& record;
  time_point began;
  std::stop_token stop;
  std::function<bool()> abandoned;  ///< Whether its actor has exited, or its completion may have been given up.
  bool succeeded = false;
  bool late = false;                      ///< It ended after its assignment was fenced.
  const call_history* follows = nullptr;  ///< The last call of its lane, by the state that it read.
  bool read_odd = false;                  ///< That state had the value which every second call erases.
  bool writes_odd = false;
};

/// One process, from its start to its death.
struct process_history {
  std::string name;
  std::function<bool()> expelled{};
  /// Whether the committer, the coordinator or a dispatcher broke, and is not back yet. Its duties wait until it is.
  std::function<bool()> restarting{};
  std::vector<assignment_history*> assignments{};  ///< Until they are fenced.
  std::vector<call_history*> running{};
  time_point proven_at{};
  std::optional<time_point> must_end_by{};
  bool was_paused = false;  ///< A pause can make any call overdue.
  bool had_broken_actor = false;
  time_point actor_broke_at{};
  std::set<std::size_t> routes_with_a_success{};
};

/// Whether the partition may have another owner by now.
inline bool has_moved(const assignment_history& under) {
  return under.now != assignment_history::phase::owned || under.process.expelled();
}

}  // namespace troupe::seeded
