// The brokers' side of the consumer group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "simulation/world.hpp"

namespace troupe::seeded {

/// One session of one process. Zero is nobody.
using member_id = std::uint64_t;

/// What the coordinator tells a member.
struct group_news {
  enum class kind : std::uint8_t { assigned, revoked, expelled };
  kind what;
  std::vector<std::size_t> partitions{};
  std::uint64_t generation = 0;  ///< Comes with an assignment or a revoke.
};

/// Moves a partition only once its owner has released it or is expelled. Like Kafka's coordinator, it checks a commit's
/// member and generation, and not whose partitions it names.
class group {
 public:
  /// How the group reaches a member.
  struct client {
    std::string name;
    int seat;  ///< Stays the same through restarts, like `group.instance.id`.
    std::function<bool()> heartbeats;
    std::function<void(group_news)> tell;
  };

  group(world& all, std::size_t partitions) : world_{all}, placements_(partitions) {}

  [[nodiscard]] member_id fresh_id() { return ++ids_; }
  void join(member_id who, client contact);
  void leave(member_id who);
  /// Answers a revoke.
  void release(member_id who);
  /// Returns why a commit, or a transaction's offsets, are refused; or nothing.
  [[nodiscard]] std::string check_commit(member_id who, std::uint64_t generation);
  [[nodiscard]] bool has(member_id who) const { return members_.contains(who); }

  /// Ends a session. The member hears of it soon, late, or not before the storm is over.
  void expel(member_id who);
  /// Moves some partitions for no reason.
  void reassign();

 private:
  struct member {
    client contact;
    time_point last_heard;
    std::uint64_t generation = 0;
    std::vector<std::size_t> revoking{};
    bool awaits_assignment = true;
  };
  struct placement {
    member_id owner = 0;
    member_id target = 0;
  };

  void watch_session(member_id who);
  void remove(member_id who);
  void reconcile();
  void revoke_from(member_id who, member& from);
  void assign_to(member_id who, member& to);
  [[nodiscard]] member_id anyone();

  world& world_;
  member_id ids_ = 0;
  std::map<member_id, member> members_;
  std::vector<placement> placements_;
  bool revoking_all_ = false;  // An eager rebalance assigns nothing until all is released.
};

}  // namespace troupe::seeded
