// The options of routes and sinks. New fields are only ever added at the end.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <troupe/record.hpp>
#include <troupe/supervision.hpp>
#include <utility>
#include <vector>

namespace troupe {

/// Several topics for one route: `troupe::topics{"orders", "refunds"}`.
struct topics {
  /// From a list in the source.
  topics(std::initializer_list<std::string> list) : names{list} {}
  /// From a list made at run time.
  explicit topics(std::vector<std::string> list) : names{std::move(list)} {}

  std::vector<std::string> names;  ///< The topics' names.
};

/// Every topic whose whole name matches, except the route's own dead-letter topics: `troupe::pattern{"orders-.*"}`.
struct pattern {
  std::string regex;  ///< A POSIX extended regular expression.
};

/// Which records form a lane. A lane runs in offset order, one record at a time.
enum class ordering : std::uint8_t {
  key,        ///< Those with the same key in one partition. Null keys share a lane.
  partition,  ///< All of a partition.
  none,       ///< Each record alone.
};

/// How often a record is tried, and how long it waits in between.
struct retry_policy {
  int attempts = 3;           ///< The first one included.
  troupe::backoff backoff{};  ///< Also paces the waits after `unavailable`.
};

/// What becomes of a record that is out of attempts.
enum class on_exhausted : std::uint8_t {
  dead_letter,  ///< It is copied to the dead-letter topic, and its lane goes on.
  hold_lane,    ///< It is never skipped: it is reported and tried again, and its lane waits.
  stop,         ///< It stays uncommitted, and the consumer stops with a failure.
};

/// Who backs off when a handler answers `unavailable`.
enum class on_unavailable : std::uint8_t {
  back_off_route,  ///< The whole route, which suits one shared dependency.
  back_off_lane,   ///< Only the record's lane, which suits a dependency per key.
};

/// What a handler actor serves.
enum class scope : std::uint8_t {
  shared,         ///< Any partition of its route. There are `concurrency` actors.
  per_partition,  ///< One partition: it starts on assign and stops on revoke.
};

/// How a route runs its handler.
struct route_options {
  /// Which records must not overtake each other.
  troupe::ordering ordering = troupe::ordering::key;
  /// How many handler actors there are, each with its own thread. May exceed the partition count.
  int concurrency = 1;
  /// A call or a start that takes longer is asked to stop and has failed.
  std::chrono::milliseconds deadline = std::chrono::minutes{5};
  /// Attempts and backoff, for the handler and for the items that it sends to sinks.
  retry_policy retry{};
  /// What the handler's exceptions mean.
  errors on_error{};
  /// The policy of the route's own supervisor, whose children are the handler actors.
  troupe::supervision supervision{};
  /// What becomes of a record that is out of attempts.
  troupe::on_exhausted on_exhausted = troupe::on_exhausted::dead_letter;
  /// Where dead letters go; left empty, to `<topic>-dlt`.
  std::string dead_letter_topic{};
  /// Who backs off after `unavailable`.
  troupe::on_unavailable on_unavailable = troupe::on_unavailable::back_off_route;
  /// Whether actors are shared or belong to one partition.
  troupe::scope scope = troupe::scope::shared;
  /// Picks a lane by something other than the key. It runs on the polling thread, so it must not block. A record for
  /// which it throws joins the lane of null keys.
  std::function<std::string(const record&)> lane_key{};
};

/// How a sink gets its batches.
struct sink_options {
  /// The most items in one batch.
  int batch = 1'000;
  /// How long an item may wait for its batch to fill.
  std::chrono::milliseconds linger{100};
  /// A write or a start that takes longer is asked to stop and has failed.
  std::chrono::milliseconds deadline = std::chrono::minutes{5};
  /// What the sink's exceptions mean.
  errors on_error{};
  /// The waits after `unavailable`.
  troupe::backoff backoff{};
};

}  // namespace troupe
