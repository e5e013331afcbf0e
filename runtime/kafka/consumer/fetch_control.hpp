// Moves records from librdkafka to the partition actors, within their credit.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "actors/group_member/group_member.hpp"
#include "kafka/consumer/fetch_client.hpp"
#include "kafka/consumer/pace_watch.hpp"
#include "kafka/consumer/partition_queue.hpp"
#include "kafka/consumer/refetcher.hpp"

namespace troupe::kafka {

/// Fetches the partitions that the group member has opened. The fetching client is in no group, so librdkafka never
/// chooses an offset, a rebalance pauses nothing, and partitions can be read that the group has not assigned. Only the
/// poller's thread uses it.
class fetch_control : private detail::pinned {
 public:
  /// `settings` are the group member's. Throws `std::runtime_error`.
  fetch_control(const properties& settings, core::plan_ptr plan, core::group_member& member, reporter& reports,
                std::function<void()> wake);

  /// As in `core::group_member::driver`.
  void start(const topic_partition& source, core::partition_address owner, const std::optional<core::progress>& from);
  void fetch_again(const core::refetch& request) { again_.ask(request); }
  void stop(const topic_partition& source, bool for_good);

  /// The fetching clients' next error, or null.
  [[nodiscard]] event_ptr next_error();
  /// Gives each partition that has credit up to one chunk. Returns whether there is more to give.
  [[nodiscard]] bool serve(core::time_point now);
  /// Whether some partition's prefetch may be growing for lack of credit.
  [[nodiscard]] bool under_pressure() const { return under_pressure_; }

 private:
  struct fetch {
    fetch(rd_kafka_t& client, const topic_partition& source, const std::function<void()>& wake, offset_reset policy)
        : records{client, source, wake, policy} {}

    partition_queue records;
    const core::route_plan* route = nullptr;
    bool has_copies = false;          // It is a retry partition.
    bool has_begun = false;           // The member knows where.
    core::partition_address owner{};  // Nobody while it is stopped.
    core::time_point last_credit{};
    core::time_point last_full{};
    core::time_point next_read{};  // After a batch that could not be read.
    core::pace_watch pace;
    bool is_apart = false;  // It is with `second_client_`.
  };

  void deliver(const topic_partition& source, fetch& from, const core::load& credit, core::time_point now);
  void report(const topic_partition& source, fetch& from, const partition_queue::fetched& found, core::time_point now);
  void size_fetches(core::time_point now);
  void set_fast_ones_apart(core::time_point now);
  void change_client(const topic_partition& source, fetch& moving);
  [[nodiscard]] std::unique_ptr<fetch_client> try_to_connect(const properties& settings);
  void limit_prefetch(core::time_point now);

  core::plan_ptr plan_;
  core::group_member& member_;
  reporter& reports_;
  std::function<void()> wake_;
  offset_reset policy_;
  properties settings_;
  core::fetch_sizer sizer_;
  std::unique_ptr<fetch_client> client_;
  std::unique_ptr<fetch_client> second_client_;  // While some partition is apart: see `pace_watch`.
  core::chunk_builder builder_;
  std::map<topic_partition, fetch> fetches_;
  refetcher again_{plan_, reports_, wake_, policy_,
                   [this] { return try_to_connect(fetch_client::with_short_wait(settings_)); }};
  bool under_pressure_ = false;
  core::time_point next_resize_{};
  core::time_point next_pace_review_{};
  core::time_point next_prefetch_check_{};
  std::int64_t fetched_bytes_ = 0;  // Since the last check.
};

}  // namespace troupe::kafka
