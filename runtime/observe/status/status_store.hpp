// The latest status that each actor has published.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <troupe/snapshot.hpp>
#include <vector>

#include "core/messages/status_updates.hpp"
#include "core/plan/tuning.hpp"
#include "core/steering/group_view.hpp"
#include "observe/status/health_check.hpp"
#include "observe/status/moment.hpp"
#include "observe/status/partition_statuses.hpp"

namespace troupe::observe {

/// One point of the status page's charts.
struct history_point {
  timestamp at;
  std::uint64_t finished;           ///< By all routes, since the start.
  std::optional<std::int64_t> lag;  ///< Of all partitions, if each is known.
};

/// Puts the updates together into snapshots. It reads no clock, and any thread may use it.
class status_store {
 public:
  status_store(std::string group, const core::tuning& limits, core::time_point now);

  void update(core::status_update item, moment now);
  void update(core::group_view group);
  /// The consumer has been told to stop, whether or not its actors have heard.
  void begin_shutdown(core::time_point now);
  /// Every actor has exited.
  void end(bool failed);

  [[nodiscard]] snapshot read(core::time_point now) const;
  /// As in a snapshot, but cheap however many partitions there are.
  [[nodiscard]] health liveness(core::time_point now) const;
  [[nodiscard]] health readiness() const;
  /// The last ten minutes, oldest first.
  [[nodiscard]] std::vector<history_point> history() const;
  [[nodiscard]] std::vector<topic_partition> partitions() const {
    return locked([&] { return partitions_.names(); });
  }
  [[nodiscard]] core::group_view group() const {
    return locked([&] { return group_; });
  }
  /// By the route's path.
  [[nodiscard]] std::map<std::string, core::route_usage> usage() const {
    return locked([&] { return usage_; });
  }

 private:
  template <class Reader>
  auto locked(Reader read) const -> decltype(read()) {
    const std::lock_guard lock{mutex_};
    return read();
  }

  void on(core::partition_published item, moment now);
  void on(core::route_published item, moment now);
  void on(core::sink_published item, moment /*now*/) { partitions_.note(std::move(item)); }
  void on(core::supervisor_published item, moment now);
  void on(core::commits_published item, moment now);
  void on(core::actors_pulse item, moment now);
  void on(core::poller_pulse item, moment now);
  void on(const core::ends_read& item, moment now) { partitions_.note_ends(item, now.steady); }
  void on(dead_letter_snapshot item, moment now);
  void on(core::entity_published item, moment now);
  void on(table_snapshot item, moment now);
  void note_what_is_awaited();

  mutable std::mutex mutex_;
  snapshot member_;  // All but the lists that are kept below, and health.
  health_check health_;
  partition_statuses partitions_;
  std::map<std::string, supervisor_snapshot> supervisors_;
  std::map<std::string, entity_snapshot> entities_;
  std::map<std::string, table_snapshot> tables_;
  std::deque<history_point> history_;
  core::group_view group_;
  std::map<std::string, core::route_usage> usage_;
};

}  // namespace troupe::observe
