// Moves records from librdkafka to the partition actors, within their credit.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/mailbox/budget.hpp"
#include "core/plan/plan.hpp"
#include "kafka/consumer/fetch_client.hpp"
#include "kafka/consumer/log_ids.hpp"
#include "kafka/consumer/partition_queue.hpp"

namespace troupe::kafka {

/// The partitions that this member reads. One goes unread, announced, open and perhaps leaving; it is fetched only
/// while it is open. The fetching client is in no group, so librdkafka never chooses an offset, a rebalance pauses
/// nothing, and partitions can be read that the group has not assigned. Only the poller's thread uses it.
class fetch_control {
 public:
  /// `settings` are the group member's. Throws `std::runtime_error`.
  fetch_control(const properties& settings, core::plan_ptr plan, core::message_sender actors, reporter& reports,
                std::function<void()> wake);
  fetch_control(const fetch_control&) = delete;
  fetch_control& operator=(const fetch_control&) = delete;
  fetch_control(fetch_control&&) = delete;
  fetch_control& operator=(fetch_control&&) = delete;
  ~fetch_control() = default;

  /// The group has assigned these. Leaves out those that no route reads, and retry partitions.
  void add(std::span<const topic_partition> partitions);
  /// Takes up the retry partitions that go with its own, and gives up those that are gone. `counts` has how many
  /// partitions each retry topic and each of their sources has.
  void follow(const partition_counts& counts);
  /// Those of the group's partitions that it reads, and the retry partitions that go with them.
  [[nodiscard]] std::vector<topic_partition> with_followers(std::span<const topic_partition> partitions) const;
  void remove(std::span<const topic_partition> partitions);
  /// These are being revoked, and get no more records.
  void hold(std::span<const topic_partition> partitions);
  /// These get no more records, and their actors commit nothing more.
  void disown(std::span<const topic_partition> partitions);
  /// Their actors are gone: all start again from what is committed.
  void restart();
  [[nodiscard]] std::vector<topic_partition> partitions() const;
  [[nodiscard]] std::set<std::string> topics() const;
  /// How many wait for their offsets or their state.
  [[nodiscard]] std::size_t opening() const;

  /// What to ask the group before more partitions can be announced.
  struct offset_query {
    std::vector<core::assignment> wanted{};  ///< To be read, and passed to `announce`.
    std::vector<topic_partition> others{};   ///< Their transactions may write those changelogs, and so must have ended.
  };
  /// Leaves out the partitions that depend on a transaction of this member's, which `is_held` tells.
  [[nodiscard]] offset_query unread(const std::function<bool(const topic_partition&)>& is_held) const;
  /// Tells the coordinator of those that are still assigned.
  void announce(std::vector<core::assignment> read, log_register& logs);
  void open(const core::fetch_for& request);
  /// The partition starts again from what is committed, unless it is leaving.
  void rewind(const core::rewind_partition& request);
  void charge(const core::load_changed& report) { budget_.charge(report.partition.id, report.change); }
  /// Whether `actor` may commit for `source`.
  [[nodiscard]] bool owns(core::partition_address actor, const topic_partition& source) const;

  /// The fetching client's next error, or null.
  [[nodiscard]] event_ptr next_error() { return client_->next_error(); }

  /// Gives each partition that has credit up to one chunk. Returns whether there is more to give.
  [[nodiscard]] bool serve(core::time_point now);
  /// Whether some partition's prefetch may be growing for lack of credit.
  [[nodiscard]] bool under_pressure() const { return under_pressure_; }

 private:
  enum class phase : std::uint8_t { unread, announced, open, leaving };

  struct line {
    line(rd_kafka_t& client, const topic_partition& source, const std::function<void()>& wake, offset_reset policy)
        : records{client, source, wake, policy} {}

    partition_queue records;
    std::optional<topic_partition> follows{};  // For a retry partition: the one with which it comes and goes.
    phase now = phase::unread;
    std::size_t route = 0;
    std::uint64_t epoch = 0;
    std::optional<std::int64_t> began_at{};       // Where its last actor started.
    std::optional<core::truncation> truncated{};  // Until an actor has been told.
    core::partition_address actor{};
    core::time_point last_credit{};
    core::time_point last_full{};
    core::time_point next_read{};  // After a batch that could not be read.
  };

  void add_line(const topic_partition& source, std::optional<topic_partition> follows);
  [[nodiscard]] std::vector<topic_partition> followers_missing_from(const partition_counts& counts) const;
  [[nodiscard]] std::vector<topic_partition> sharing_changelog(const topic_partition& source, const line& own) const;
  void deliver(const topic_partition& source, line& from, const core::load& credit, core::time_point now);
  void report(const topic_partition& source, line& from, const partition_queue::fetched& found, core::time_point now);
  void go_back(const topic_partition& source, line& from, core::truncation found);
  void close(line& which, phase next);
  void size_fetches(core::time_point now);
  void limit_prefetch(core::time_point now);

  core::plan_ptr plan_;
  core::message_sender actors_;
  reporter& reports_;
  std::function<void()> wake_;
  offset_reset policy_;
  properties settings_;
  core::fetch_sizer sizer_;
  std::unique_ptr<fetch_client> client_;
  core::budget budget_;
  core::chunk_builder builder_;
  std::map<topic_partition, line> lines_;
  std::uint64_t epochs_ = 0;
  bool under_pressure_ = false;
  core::time_point next_resize_{};
  core::time_point next_prefetch_check_{};
  std::int64_t fetched_bytes_ = 0;  // Since the last check.
};

}  // namespace troupe::kafka
