// One process of a group with entities: the real actors and group member, with ports that take time and fail.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulation/entities/program.hpp"
#include "testing/cluster/fake_disk.hpp"
#include "testing/cluster/fake_fetch.hpp"
#include "testing/cluster/fake_transaction.hpp"

namespace troupe::seeded::entities {

/// It starts when it is made, and must outlive the history's events.
class member final : supervision_tree, core::group_member::driver {
 public:
  member(stage& all, testing::fake_disk& disk, std::string name);
  member(const member&) = delete;
  member& operator=(const member&) = delete;
  member(member&&) = delete;
  member& operator=(member&&) = delete;
  ~member() override { scheduler_.clear(); }

  /// Does all that it can at this time. Returns whether there was anything.
  bool run();
  [[nodiscard]] core::time_point next_wake() const;

  void kill();
  /// As SIGSTOP does. If that is for long, the group drops it, which it learns only later.
  void freeze(core::duration time);
  void assign(const topic_partition& source);
  void revoke(const topic_partition& source);

  /// Whether the group can give it partitions or ask for them now.
  [[nodiscard]] bool is_available() const { return runs() && has_joined_ && !group_.revoking() && !is_expelled_; }
  [[nodiscard]] bool is_dead() const { return is_dead_; }
  [[nodiscard]] std::uint64_t session() const { return session_; }

  const std::function<query_result<std::int64_t>(int, const std::string&)> query;
  std::map<core::partition_address, partition_snapshot> published;

 private:
  struct open_partition {
    core::partition_address owner;
    testing::fake_fetch fetch;
    core::time_point not_before;
  };

  [[nodiscard]] bool runs() const { return !is_dead_ && all_.now >= frozen_until_; }
  [[nodiscard]] core::plan_ptr make_plan();
  void later(std::function<void()> action);
  void take(core::poller_message message);
  void observe(const core::monitor_message& message);
  void leave_group();
  bool poll();
  void commit(core::commit_order order);
  void send(std::vector<testing::fake_transaction> rest, core::commit_answered answer, std::uint64_t session);

  void start_fetching(const topic_partition& source, core::partition_address owner,
                      const std::optional<core::progress>& from) override;
  void fetch_again(const core::refetch& request) override;
  void stop_fetching(const topic_partition& source, bool for_good) override;
  void answer_revoke() override {}

  stage& all_;
  std::string name_;
  testing::virtual_scheduler scheduler_{all_.random.any()};
  core::plan_ptr plan_ = make_plan();
  core::group_member group_{plan_, plan_->actors, *this};
  testing::fake_cluster::producer producer_ = all_.cluster.init_transactions(name_);
  std::uint64_t session_ = ++all_.sessions;
  std::map<topic_partition, open_partition> open_;
  core::time_point frozen_until_{};
  bool has_joined_ = false;
  bool is_committing_ = false;
  bool is_expelled_ = false;
  bool is_dead_ = false;
};

}  // namespace troupe::seeded::entities
