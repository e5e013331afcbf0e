// The credit that bounds the partitions' mailboxes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/actor/actor.hpp"
#include "core/mailbox/chunk.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::core {

/// The most that a retry partition holds. Records that are not due would only sit in memory.
inline constexpr load head_of_a_partition{1'000, 256 << 10};

/// One route's part of the mailboxes' half of the budget.
load share_of_a_route(const tuning& limits, std::size_t routes);

/// Shares the mailboxes' half of the budget equally among routes, and a route's part equally among its partitions.
/// A quarter of its share is a partition's reserve, whatever the others hold. What it does not use of the rest is lent
/// to partitions that make progress. With 100 MB and 100 partitions, the reserves take 25 MB. A first borrower can grow
/// to half of the other 75, a second to half of what that leaves, and so on.
class budget {
 public:
  budget(const tuning& limits, std::size_t routes);

  /// Gives a partition actor a share. With `head_only` that is small, however few partitions there are.
  void open(actor_id partition, std::size_t route, bool head_only = false);
  /// Takes back all that it held.
  void close(actor_id partition);
  /// Records a change in what it holds. One from a closed partition is ignored.
  void charge(actor_id partition, const load& change);

  /// Its equal part.
  [[nodiscard]] load share(actor_id partition) const { return share_of(partitions_.at(partition)); }
  /// What it may hold at present: more than its share if others are idle, and less if they have borrowed.
  [[nodiscard]] load limit(actor_id partition) const;
  /// The same, for telling the partition.
  [[nodiscard]] load announce_limit(actor_id partition) {
    return partitions_.at(partition).announced = limit(partition);
  }
  /// Whether it holds less than it was last told that it may.
  [[nodiscard]] bool expects_credit(actor_id partition) const {
    return held_by(partition).below(partitions_.at(partition).announced);
  }
  /// How much more it may be sent: something in both measures, or nothing.
  [[nodiscard]] load credit(actor_id partition) const;
  [[nodiscard]] load held_by(actor_id partition) const { return partitions_.at(partition).held; }
  /// What all partitions hold.
  [[nodiscard]] load held() const;

 private:
  struct route_account {
    std::int64_t partitions = 0;
    load held;
    mutable std::optional<load> taken;  // The sum of `taken_by`. It is counted anew once the reserves have changed.
  };
  struct partition_account {
    std::size_t route = 0;
    bool head_only = false;
    load held;
    std::int64_t most_records = 0;  // Since it last had none.
    load before_release{};          // What it held when it last gave some back.
    load announced{};
  };

  [[nodiscard]] load share_of(const partition_account& account) const;
  [[nodiscard]] load reserve_of(const partition_account& account) const { return share_of(account) / 4; }
  // What no other partition can have.
  [[nodiscard]] load taken_by(const partition_account& account) const {
    return larger(larger(account.held, bookkeeping_for(account.most_records)), reserve_of(account));
  }
  [[nodiscard]] load taken_in(std::size_t route) const;

  load route_limit_;
  std::vector<route_account> routes_;
  absl::flat_hash_map<actor_id, partition_account> partitions_;
};

}  // namespace troupe::core
