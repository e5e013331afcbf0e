// A member's side of the consumer group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "actors/group_member/messages.hpp"
#include "core/mailbox/budget.hpp"
#include "simulation/auditor.hpp"
#include "simulation/group.hpp"
#include "simulation/machine.hpp"

namespace troupe::seeded {

/// What outlasts a process.
struct surroundings {
  world& all;
  broker& logs;
  group& members;
  auditor& audit;
};

/// Serves `ports::poller` as runtime/kafka does, with the real budget.
class poller {
 public:
  poller(const surroundings& outside, machine& host, process_history& history, int seat);

  void take(core::poller_message message);
  /// Fetches soon, in case there are new records or new credit.
  void look_for_records();
  /// A shutdown has begun.
  void expect_leave();

  [[nodiscard]] member_id session() const { return session_; }

 private:
  enum class phase : std::uint8_t { unread, announced, open, leaving };

  struct line {
    phase now = phase::unread;
    std::uint64_t epoch = 0;
    core::partition_address actor{};
    assignment_history* history = nullptr;
    bool has_fetched = false;

    // Even a fetch that finds nothing tells the partition that it is at the end.
    [[nodiscard]] bool has_news() const {
      return now == phase::open && (!has_fetched || history->position < history->log.end);
    }
  };
  struct pending_commit {
    core::actor_id commit_id;
    time_point sent;
    std::vector<topic_partition> partitions{};
  };

  void on(core::join_group /*unused*/);
  void on(const core::fetch_for& request);
  static void on(const core::rewind_partition& /*unused*/) {}  // No scenario has transactions or state.
  void on(const core::load_changed& report);
  void on(core::release_partitions answer);
  void on(const core::commit_order& order);
  void on(core::leave_group /*unused*/);
  void on(const group_news& news);

  void join();
  void lose_all();
  void release();
  void read_offsets(std::size_t partition);
  void close(line& which);
  void send_commit(core::actor_id commit_id, std::vector<stored_offset> offsets);
  void end_commit(core::actor_id commit_id, const std::string& error);
  void fetch();
  void deliver(line& to, const core::load& credit);
  [[nodiscard]] std::shared_ptr<const core::chunk> with_numbered_lanes(const core::chunk& hashed);
  [[nodiscard]] std::vector<topic_partition> names_of(const std::vector<std::size_t>& partitions) const;

  world& world_;
  broker& broker_;
  group& group_;
  auditor& audit_;
  machine& machine_;
  process_history& history_;
  int seat_;
  core::budget budget_;

  member_id session_ = 0;
  std::uint64_t generation_ = 0;
  std::map<std::size_t, line> lines_;
  std::map<core::partition_address, assignment_history*> served_;  // Every actor that has had records.
  std::uint64_t epochs_ = 0;
  std::vector<std::size_t> revoking_;
  std::uint64_t revokes_ = 0;
  std::optional<pending_commit> committing_;
  bool fetch_due_ = false;
  std::map<std::uint64_t, std::uint64_t> lane_numbers_;
};

}  // namespace troupe::seeded
