// A group member on a broker in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "actors/committer/messages.hpp"
#include "actors/coordinator/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "core/mailbox/budget.hpp"
#include "core/messages/ports.hpp"
#include "core/plan/plan.hpp"
#include "testing/memory_broker.hpp"
#include "testing/virtual_scheduler.hpp"

namespace troupe::testing {

/// Serves `ports::poller`. It is assigned every routed partition that the test has not taken away.
class memory_poller {
 public:
  memory_poller(memory_broker& broker, const std::set<std::string>& refused_topics, core::plan_ptr plan,
                virtual_scheduler& scheduler);

  void take(core::poller_message message);
  /// Assigns new partitions and delivers new records.
  void poll();

  /// Takes partitions away until `give_back`. Only one revoke can be under way.
  void revoke(std::vector<topic_partition> partitions);
  void lose(std::vector<topic_partition> partitions);
  void give_back();

  [[nodiscard]] bool revoking() const { return revoking_.has_value(); }
  [[nodiscard]] std::vector<topic_partition> assigned() const;
  /// What the partitions hold of the budget.
  [[nodiscard]] core::load held() const { return budget_.held(); }

  /// Sees each commit. An error that it returns refuses the commit.
  std::function<std::string(const core::commit_order&)> on_commit;

 private:
  struct line {
    std::size_t route;
    std::uint64_t epoch;
    std::int64_t next;
    core::partition_address actor{};
  };

  void commit(core::commit_order order);
  void transact(std::span<core::commit_entry> entries, core::commit_answered& answer);
  void store(const core::commit_entry& entry, core::commit_answered& answer);
  void assign();
  void deliver(const topic_partition& source, line& to);
  void drop(const std::vector<topic_partition>& partitions);

  memory_broker& broker_;
  const std::set<std::string>& refused_topics_;
  core::plan_ptr plan_;
  virtual_scheduler& scheduler_;
  core::message_sender actors_;
  core::budget budget_;
  bool member_ = false;
  std::map<topic_partition, line> lines_;
  std::set<topic_partition> away_;
  std::optional<core::partitions_revoked> revoking_;
  std::uint64_t epochs_ = 0;
};

}  // namespace troupe::testing
