// A member's side of the consumer group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "simulation/commit_sender.hpp"
#include "testing/cluster/fake_fetch.hpp"

namespace troupe::seeded {

/// Serves `ports::poller` with the real `group_member`, over a link that takes time, and tells the auditor what it
/// sees.
class poller final : core::group_member::driver {
 public:
  poller(const surroundings& outside, machine& host, process_history& history, const core::plan_ptr& plan, int seat);

  void take(core::poller_message message);
  /// Fetches soon, in case there are new records or new credit.
  void look_for_records();
  /// A shutdown has begun.
  void expect_leave();

  [[nodiscard]] member_id session() const { return session_; }

 private:
  struct announced_partition {
    std::uint64_t epoch;
    assignment_history* history;
    core::partition_address actor{};
    std::optional<testing::fake_fetch> fetch{};

    [[nodiscard]] bool has_news() const { return fetch && fetch->has_news(); }
  };

  void start_fetching(const topic_partition& source, core::partition_address owner,
                      const std::optional<core::progress>& from) override;
  void fetch_again(const core::refetch& request) override;
  void stop_fetching(const topic_partition& source, bool for_good) override;
  void answer_revoke() override;

  void on(core::join_group request);
  void on(const core::fetch_for& request);
  void on(const core::rewind_partition& request);
  void on(const core::load_changed& report);
  void on(const core::refetch& request) { member_.on(request); }
  void on(const core::fetch_bounds& bounds) { member_.on(bounds); }
  void on(const core::retention_wanted& /*unused*/) {}
  void on(core::release_partitions answer);
  void on(core::commit_order& order);
  void on(core::leave_group /*unused*/);
  void on(const group_news& news);

  void join();
  void revoke(const std::vector<topic_partition>& partitions);
  void read_offsets();
  void announce(core::group_member::offset_answer read, const std::vector<core::progress>& stored);
  void fetch();
  void deliver(announced_partition& to, const core::load& credit);
  [[nodiscard]] const route_options& route_of(const assignment_history& under) const;
  [[nodiscard]] core::group_member::offset_query unread() const;
  [[nodiscard]] const partition_log& log_of(const topic_partition& source) const;

  world& world_;
  broker& broker_;
  group& group_;
  auditor& audit_;
  machine& machine_;
  process_history& history_;
  int seat_;
  core::plan_ptr plan_;
  core::group_member member_;
  commit_sender commits_;

  member_id session_ = 0;
  std::uint64_t generation_ = 0;
  std::map<topic_partition, announced_partition> announced_;
  std::map<topic_partition, const assignment_history*> rewound_;
  std::map<core::partition_address, assignment_history*> served_;  // Every actor that has had records.
  bool revoke_begins_ = false;  // Fetches stop, and their assignments go on until they are released.
  bool reading_ = false;
  bool fetch_due_ = false;
};

}  // namespace troupe::seeded
