// What a seed decides before its run begins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <troupe/detail/instance.hpp>
#include <troupe/options.hpp>
#include <vector>

#include "core/mailbox/load.hpp"
#include "core/plan/tuning.hpp"
#include "simulation/dice.hpp"

namespace troupe::seeded {

/// What can go wrong. A run has only some kinds, since a rare state is reached more often without the others.
enum class fault : std::uint8_t {
  // None of these excuses a repeated record.
  failed_call,
  failed_commit,
  reassignment,
  shutdown,
  compaction,
  // These do.
  slow_call,
  escalation,
  failed_hook,
  failed_store,
  refused_output,
  broken_actor,
  crash,
  pause,
  cut_link,
  expulsion,
};

/// What a route's handler keeps beside its outputs.
enum class storage : std::uint8_t { none, changelog, store, inbox };

/// One route, and the topic that it reads.
struct route_shape {
  std::string topic;
  int partitions = 1;
  route_options options;
  detail::call_kind kind = detail::call_kind::single;
  storage keeps = storage::none;

  [[nodiscard]] bool has_state() const { return keeps == storage::changelog || keeps == storage::store; }
  /// Whether a call's effects can be durable without Kafka, so that the next owner finishes its record with no call.
  [[nodiscard]] bool keeps_outside_kafka() const { return keeps == storage::store || keeps == storage::inbox; }
  /// With its retry topics, which have one each.
  [[nodiscard]] std::size_t all_partitions() const {
    return static_cast<std::size_t>(partitions) + options.retry_topics.size();
  }
  /// How many records can be running at once.
  [[nodiscard]] int width() const;
  [[nodiscard]] std::string output_topic() const { return topic + "-out"; }
};

/// A key whose records are `unavailable` until everything else has finished. Under `ordering::none`, only its first.
struct stuck_key {
  std::size_t partition;
  int key;
};

struct scenario {
  /// With `exact`, it has transactions, state or an inbox. Without, it may have.
  scenario(dice& random, bool exact);

  /// What each of `partitions` may hold when they share a route, by the rule in docs/reference/guarantees.md.
  [[nodiscard]] core::load share(std::size_t partitions) const;
  [[nodiscard]] std::string describe() const;

  /// The first kill only accuses, whatever the setting. 0 if quarantine is off.
  [[nodiscard]] int kills_for_verdict() const {
    return tuning.quarantine_kills == 1 ? 2 : static_cast<int>(tuning.quarantine_kills);
  }

  bool exactly_once;  ///< It has transactions, state or an inbox.
  bool gentle;        ///< It has no fault that excuses a repeated record, until a killer strikes.
  int killers;        ///< At most so many records kill the process when their handler runs.
  std::set<fault> faults;
  milliseconds storm;  ///< How long faults and new records keep coming.
  int members;
  bool eager;
  bool static_members;  ///< A restarted process takes its predecessor's place at once.
  milliseconds session_timeout;
  milliseconds transaction_timeout;
  bool resets_to_latest;  ///< The group starts with offsets, so `auto.offset.reset` must never apply.
  core::tuning tuning;
  std::vector<route_shape> routes;
  sink_options sink;
  bool sink_is_vital;  ///< It has no supervisor of its own, so its escalation ends the consumer.
  supervision policy;

  int records;
  int keys;
  std::size_t one_call_takes_time_in;
  std::optional<stuck_key> stuck;
  bool first_output_topic_stuck = false;  ///< It refuses every write until the other routes have finished.
  bool has_long_waits = false;            ///< Some calls ask for a retry after more than a second.
  bool changes_lane_key = false;          ///< Each process has one of two, which name some lanes differently.
  bool has_first_release = false;         ///< The first member reads commits as that did.

 private:
  void draw_parking(dice& random);
};

/// The lane of a key under a route with a `lane_key`, in either `version` of that.
std::string lane_name(std::string_view key, bool version);

}  // namespace troupe::seeded
