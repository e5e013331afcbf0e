// Moves records from librdkafka to the partition actors, within their credit.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/blueprint.hpp"
#include "core/budget.hpp"
#include "kafka/feed.hpp"
#include "kafka/log_ids.hpp"

namespace troupe::kafka {

/// The assigned partitions, as the poller sees them. One goes unread, announced, open and perhaps leaving; it gets
/// records only while it is open. Only the poller's thread uses it.
class intake {
 public:
  intake(rd_kafka_t& client, core::blueprint_ptr plan, core::post_office actors, const reporter& reports,
         std::function<void()> wake);

  /// Call this just before librdkafka assigns the partitions.
  void add(std::span<const topic_partition> partitions);
  /// Call this just after librdkafka has unassigned them.
  void remove(std::span<const topic_partition> partitions);
  /// Call this after every answer to a rebalance, which paused all partitions.
  void after_rebalance();
  /// These are being revoked, and get no more records.
  void hold(std::span<const topic_partition> partitions);
  /// These get no more records, and their actors commit nothing more.
  void disown(std::span<const topic_partition> partitions);
  /// Their actors are gone: all start again from what is committed.
  void restart();
  [[nodiscard]] std::vector<topic_partition> partitions() const;
  /// How many wait for their offsets or their state.
  [[nodiscard]] std::size_t opening() const;

  /// The partitions whose committed offsets must be read, to be passed to `announce`.
  [[nodiscard]] std::vector<core::assignment> unread() const;
  /// Tells the coordinator of those that are still assigned.
  void announce(std::vector<core::assignment> read, log_register& logs);
  void open(const core::fetch_for& request);
  /// The partition starts again from what is committed, unless it is leaving.
  void rewind(const core::rewind_partition& request);
  void charge(const core::load_changed& report) { budget_.charge(report.partition.id, report.change); }
  /// Whether `actor` may commit for `source`.
  [[nodiscard]] bool owns(core::partition_address actor, const topic_partition& source) const;

  /// Gives each partition that has credit up to one chunk. Returns whether there is more to give.
  [[nodiscard]] bool serve(core::time_point now);
  /// Whether some partition's prefetch may be growing for lack of credit.
  [[nodiscard]] bool under_pressure() const { return under_pressure_; }

 private:
  enum class phase : std::uint8_t { unread, announced, open, leaving, unrouted };

  struct line {
    line(rd_kafka_t& client, const topic_partition& source, const std::function<void()>& wake, bool of_copies)
        : records{client, source, wake, of_copies}, holds_copies{of_copies} {}

    feed records;
    bool holds_copies;  // It belongs to a retry topic.
    phase now = phase::unread;
    std::size_t route = 0;
    std::uint64_t ticket = 0;
    std::optional<std::int64_t> began_at{};  // Where its actor started.
    std::optional<std::int64_t> cut{};       // Where the log went back to, until it is announced anew.
    core::partition_address actor{};
    core::time_point last_credit{};
    core::time_point last_full{};
    core::time_point next_read{};  // After a batch that could not be read.
    bool went_back = false;        // Its next actor is to count that.
  };

  void deliver(const topic_partition& source, line& from, const core::load& credit, core::time_point now);
  void go_back(const topic_partition& source, line& from, std::int64_t offset);
  void close(line& which, phase next);
  void limit_prefetch(core::time_point now);

  rd_kafka_t& client_;
  core::blueprint_ptr plan_;
  core::post_office actors_;
  const reporter& reports_;
  std::function<void()> wake_;
  core::budget budget_;
  core::chunk_builder builder_;
  std::map<topic_partition, line> lines_;
  std::uint64_t tickets_ = 0;
  bool under_pressure_ = false;
  core::time_point next_prefetch_check_{};
  std::int64_t fetched_bytes_ = 0;  // Since the last check.
};

}  // namespace troupe::kafka
