// The only member of a group on the fake cluster.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "actors/committer/messages.hpp"
#include "testing/cluster/fake_fetch.hpp"
#include "testing/fake_tables.hpp"
#include "testing/virtual_scheduler.hpp"

namespace troupe::testing {

/// Serves `ports::poller`. It is assigned every routed partition that the test has not taken away.
class fake_poller final : core::group_member::driver {
 public:
  /// With `from_latest`, as `auto.offset.reset=latest`.
  fake_poller(fake_cluster& cluster, core::plan_ptr plan, virtual_scheduler& scheduler, bool from_latest);

  void take(core::poller_message message);
  /// Assigns new partitions and delivers new records, also to tables.
  void poll();

  /// Takes partitions away until `give_back`, each with its retry partitions. Only one revoke can be under way.
  void revoke(const std::vector<topic_partition>& partitions);
  void lose(const std::vector<topic_partition>& partitions);
  void give_back();

  [[nodiscard]] bool revoking() const { return member_.revoking().has_value(); }
  [[nodiscard]] std::vector<topic_partition> assigned() const { return member_.partitions(); }
  /// What the partitions hold of the budget.
  [[nodiscard]] core::load held() const { return member_.mailboxes().held(); }

  /// Sees each commit, and may leave entries out. An error that it returns refuses the commit.
  std::function<std::string(core::commit_order&)> on_commit;

 private:
  struct open_partition {
    core::partition_address owner;
    const route_options& route;
    fake_fetch fetch;
    bool was_reset;  // By `auto.offset.reset`, which the member has yet to hear.
  };

  void start_fetching(const topic_partition& source, core::partition_address owner,
                      const std::optional<core::progress>& from) override;
  void fetch_again(const core::refetch& request) override;
  void stop_fetching(const topic_partition& source, bool for_good) override;
  void answer_revoke() override {}

  void assign();
  void commit(core::commit_order order);
  void commit_transactions(core::commit_order order, core::commit_answered& answer);

  fake_cluster& cluster_;
  core::plan_ptr plan_;
  virtual_scheduler& scheduler_;
  bool from_latest_;
  fake_cluster::producer producer_ = cluster_.init_transactions(plan_->group);
  core::group_member member_{plan_, plan_->actors, *this};
  fake_tables tables_;
  bool has_joined_ = false;
  std::set<topic_partition> known_;  // Its own, and those that no route reads.
  std::set<topic_partition> away_;
  std::vector<topic_partition> lost_meanwhile_;  // During a revoke.
  std::map<topic_partition, open_partition> open_;
};

}  // namespace troupe::testing
