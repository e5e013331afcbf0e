// The credit that bounds the partitions' mailboxes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "core/actor/actor.hpp"
#include "core/mailbox/load.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::core {

/// The most that a retry partition holds. Records that are not due would only sit in memory.
inline constexpr load head_of_a_partition{1'000, 256 << 10};

/// One route's part of the mailboxes' half of the budget.
load share_of_a_route(const tuning& limits, std::size_t routes);

/// Shares the mailboxes' half of the budget equally among routes, and a route's part equally among its partitions.
class budget {
 public:
  budget(const tuning& limits, std::size_t routes);

  /// Gives a partition actor a share. With `head_only` that is small, however few partitions there are.
  void open(actor_id partition, std::size_t route, bool head_only = false);
  /// Takes back all that it held.
  void close(actor_id partition);
  /// Records a change in what it holds. One from a closed partition is ignored.
  void charge(actor_id partition, const load& change);

  /// What it may hold.
  [[nodiscard]] load share(actor_id partition) const;
  /// How much more it may be sent: something in both measures, or nothing.
  [[nodiscard]] load credit(actor_id partition) const;
  [[nodiscard]] load held_by(actor_id partition) const { return partitions_.at(partition).held; }
  /// What all partitions hold.
  [[nodiscard]] load held() const;

 private:
  struct route_account {
    std::int64_t partitions = 0;
    load held;
  };
  struct partition_account {
    std::size_t route = 0;
    bool head_only = false;
    load held;
  };

  load route_limit_;
  std::vector<route_account> routes_;
  std::map<actor_id, partition_account> partitions_;
};

}  // namespace troupe::core
