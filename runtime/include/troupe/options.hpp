// The options of routes and sinks. New fields are only ever added at the end.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <troupe/inbox.hpp>
#include <troupe/observer.hpp>
#include <troupe/record.hpp>
#include <troupe/state.hpp>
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

/// Every topic whose whole name matches, except retry topics, changelogs and the route's own dead-letter topics:
/// `troupe::pattern{"orders-.*"}`. A name that begins with `__`, as Kafka's own do, needs a pattern that does too.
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

/// When a batch handler is called. A batch has the records of one partition.
struct batch_policy {
  int records = 500;                     ///< The most in one batch.
  std::size_t bytes = 1U << 20U;         ///< The most of keys, values and headers. One larger record goes alone.
  std::chrono::milliseconds linger{50};  ///< How long a record may wait for its batch to fill.

  /// Compares every field.
  friend bool operator==(const batch_policy&, const batch_policy&) = default;
};

/// When exceptions and missed deadlines are taken for an outage. `unavailable` always is.
struct breaker_policy {
  /// How many of the latest first attempts are looked at. With 0, only `unavailable` opens the breaker.
  int window = 20;
  /// It opens when this part of them threw or missed the deadline.
  double failing = 0.9;
  /// While no call succeeds, one more failing record is given up after each so long. With 0, every failure uses an
  /// attempt, and an outage empties the topic into dead letters.
  std::chrono::milliseconds patience = std::chrono::minutes{15};
  /// The waits between probes follow the route's backoff, up to this.
  std::chrono::milliseconds probe_interval = std::chrono::seconds{5};
};

/// A route halts rather than write more than `records` dead letters `within` a sliding window.
struct dead_letter_cap {
  int records = 0;                                             ///< 0 is no cap.
  std::chrono::milliseconds within = std::chrono::minutes{1};  ///< The window's length.
};

/// How many records a route or a lane may start, retries included.
struct rate_limit {
  double per_second = 0;  ///< 0 is no limit.
  int burst = 0;          ///< How many may start at once after a quiet time; 0 is a tenth of a second's worth.

  /// Compares both fields.
  friend bool operator==(const rate_limit&, const rate_limit&) = default;
};

/// How a route runs its handler.
struct route_options {
  /// Which records must not overtake each other.
  troupe::ordering ordering = troupe::ordering::key;
  /// How many handler actors there are, each with its own thread. May exceed the partition count.
  int concurrency = 1;
  /// A call, a completion or a start that takes longer is asked to stop and has failed.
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
  /// Picks a lane by something other than the key. It must not block, and must depend on the record alone, since
  /// several threads may call it. A record for which it throws joins the lane of null keys.
  std::function<std::string(const record&)> lane_key{};
  /// For an async handler: the most records whose completions are outstanding, across all its actors.
  int in_flight = 1'000;
  /// For a batch handler: the size of its batches.
  batch_policy batch{};
  /// Once `retry` is used up, a record gets one more attempt after each of these waits, which it spends in a topic.
  /// Its lane goes on meanwhile, so this gives up order.
  std::vector<std::chrono::milliseconds> retry_topics{};
  /// When the route takes its failures for an outage, and waits.
  breaker_policy breaker{};
  /// When the route halts.
  troupe::dead_letter_cap dead_letter_cap{};
  /// How fast it may go in this process at first. `set_rate_limit` changes that.
  troupe::rate_limit rate_limit{};
  /// Skips records that were handled before, and gives the handler a transaction.
  troupe::inbox inbox{};
  /// Where `context::state` is kept.
  state_backend state{};
  /// Gives each output a `message-id` header that is the same whenever its record runs.
  bool stamp_outputs = false;
  /// Is told when each attempt starts and how it ends.
  attempt_observer observer{};
  /// Erases a value of `context::state` that has not been put, or an entity that has had no message, for this long.
  /// 0 is never.
  std::chrono::milliseconds expire_after{};
  /// For entities: how many partitions their mailbox has, and so how many members can share them. It can never change.
  int mailbox_partitions = 12;
  /// How fast all members of the group may go together. They divide it by demand, and `troupe limit` replaces it.
  troupe::rate_limit group_rate_limit{};
  /// How fast each lane may go, beside the route's limit. A lane at its limit holds no other back.
  troupe::rate_limit lane_rate_limit{};
};

/// How much a table may hold.
struct table_options {
  /// The consumer stops if its keys and values, with 128 bytes more for each row, take more.
  std::size_t bytes = std::size_t{256} << 20U;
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
