// What is known of the partitions and their routes.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <troupe/snapshot.hpp>
#include <vector>

#include "core/messages/status_updates.hpp"
#include "observe/status/health_check.hpp"

namespace troupe::observe {

/// Joins each partition's own view with its route's and its log's end, and sums its counts into its route's.
class partition_statuses {
 public:
  /// With `until_end`, records that have not arrived may never be fetched.
  explicit partition_statuses(bool until_end) : until_end_{until_end} {}

  void note(core::partition_published item, core::time_point now);
  void note(core::route_published item, core::time_point now);
  void note(core::sink_published item);
  void note_ends(const core::ends_read& item, core::time_point now);

  /// Sets the partitions, the routes and `brokers_silent`.
  void fill_in(snapshot& all, core::time_point now) const;
  [[nodiscard]] std::vector<topic_partition> names() const;
  [[nodiscard]] std::optional<stall> longest_stall() const;
  [[nodiscard]] std::uint64_t total_finished() const;
  [[nodiscard]] std::optional<std::int64_t> total_lag(core::time_point now) const;

 private:
  struct counts {
    core::time_point at;
    std::uint64_t finished;
    std::uint64_t dead_letters;
  };
  struct route {
    route_snapshot state;
    wait_cause obstacle = wait_cause::handler;
    core::time_point last_call_ended{};
    std::deque<counts> recent{};
  };
  // What outlasts a partition's actor: one that rewinds again and again is blocked all the while.
  struct log {
    std::int64_t end = 0;
    std::optional<core::time_point> end_read_at{};
    std::optional<std::int64_t> stands_at{};
    core::time_point blocked_since = core::never;
  };
  struct view {
    partition_snapshot state;
    core::time_point stalled_since = core::never;
  };

  route& route_named(const std::string& name);
  void retire(core::partition_address actor);
  [[nodiscard]] std::optional<std::int64_t> end_of(const topic_partition& source, core::time_point now) const;
  [[nodiscard]] std::optional<std::int64_t> lag_of(const partition_snapshot& own, core::time_point now) const;
  [[nodiscard]] bool is_paused(const partition_snapshot& own) const;
  [[nodiscard]] route_snapshot describe(const route& known) const;
  void judge(partition_snapshot& shown, core::time_point now) const;
  [[nodiscard]] wait_cause cause_of(const partition_snapshot& own, core::time_point now) const;

  std::map<std::string, route> routes_;
  std::map<std::string, core::sink_published> sinks_;
  std::map<core::partition_address, view> actors_;
  std::map<topic_partition, core::partition_address> owners_;  // An earlier assignment's actor may not have left yet.
  std::map<topic_partition, log> logs_;
  bool until_end_;
  bool brokers_silent_ = false;
};

}  // namespace troupe::observe
