// Which partitions are this member's, and how far each is from being read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "actors/coordinator/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "core/mailbox/budget.hpp"

namespace troupe::core {

/// How many partitions each of some topics has.
using partition_counts = std::map<std::string, std::int32_t>;

/// The poller's decisions, for Kafka and for the fake cluster alike. It is no actor, but runs on the poller's thread,
/// and takes the actors' messages to `ports::poller`. Whoever drives it says what the group has decided and what the
/// brokers have answered, and does the fetching.
///
/// An assigned partition waits until its commit is read, is then announced to the coordinator, and is fetched once that
/// has started its actor. The group assigns no retry partition: each comes and goes with its source partition.
class group_member {
 public:
  /// What the driver does for it. Only `answer_revoke` may call the member back.
  class driver {
   public:
    /// Fetch what follows `from` for this actor; with nothing, go by `auto.offset.reset`.
    virtual void start_fetching(const topic_partition& source, partition_address owner,
                                const std::optional<progress>& from) = 0;
    /// Answer the request, for a partition that is being fetched.
    virtual void fetch_again(const refetch& request) = 0;
    /// This ends `fetch_again` too. It may not have been fetched. With `for_good`, the partition is no longer this
    /// member's.
    virtual void stop_fetching(const topic_partition& source, bool for_good) = 0;
    /// The group may give the revoked partitions to others.
    virtual void answer_revoke() = 0;

   protected:
    ~driver() = default;
  };

  /// What to ask the group before more partitions can be announced.
  struct offset_query {
    std::vector<assignment> wanted{};  ///< To be read, and passed to `announce`.
    std::vector<topic_partition>
        others{};  ///< They share a changelog with one of those, so their transactions must end first.
  };

  /// What the group says to a query.
  struct offset_answer {
    std::vector<assignment> partitions;
    bool is_stable;  ///< False if an open transaction may yet change an offset, or the group did not answer.
  };

  group_member(plan_ptr plan, message_sender actors, driver& brokers);

  /// The actors are new, so every partition starts again from its commit.
  void on(join_group /*unused*/);
  void on(const fetch_for& request);
  void on(const rewind_partition& request);
  void on(const refetch& request);
  void on(const load_changed& report) { budget_.charge(report.partition.id, report.change); }
  void on(const fetch_bounds& bounds) { bounds_ = bounds; }
  void on(release_partitions answer);
  /// Leaves out the entries of actors that no longer own their partitions.
  void keep_own(commit_order& order) const;

  /// The group has assigned these, perhaps none. Those that no route reads are left out.
  void assign(std::span<const topic_partition> partitions, time_point now);
  /// The group wants these back. They are drained and committed first, unless they are lost already.
  void revoke(std::span<const topic_partition> partitions, bool are_lost);
  /// Answers the revoke that is under way, if any, without waiting for its drain.
  void release();
  /// These get no more records and commit nothing more, though the group has not revoked them yet.
  void disown(std::vector<topic_partition> partitions);
  /// Its session is over, so every partition is lost, and no revoke is answered.
  void lose_all();
  /// Takes up the retry partitions that go with its own, and gives up those that are gone. `counts` has the retry
  /// topics and their sources.
  void follow(const partition_counts& counts);

  /// Leaves out the partitions that depend on a transaction of this member's, which `is_in_transaction` tells.
  [[nodiscard]] offset_query offsets_to_read(
      const std::function<bool(const topic_partition&)>& is_in_transaction) const;
  /// Tells the coordinator of those that are still wanted. Unless the answer is stable, they must be asked for again.
  void announce(offset_answer read);

  /// The first record of a partition that was fetched by `auto.offset.reset`.
  void note_start(const topic_partition& source, std::int64_t first) { owned_.at(source).began_at = first; }
  /// How much a partition may be given of the records that wait for it. If that is nothing, it gets to know.
  [[nodiscard]] load credit_for(partition_address owner);
  /// Charges the records to the partition, fills in its share and limit, and sends them.
  void deliver(partition_address owner, records_fetched fetched);
  /// The partition starts afresh, from what is committed and still in the log.
  void on_truncation(const topic_partition& source, truncation found);

  /// What each partition holds, and may hold.
  [[nodiscard]] const budget& mailboxes() const { return budget_; }
  [[nodiscard]] std::vector<topic_partition> partitions() const;
  [[nodiscard]] std::set<std::string> topics() const;
  /// How many wait for their offsets or their state.
  [[nodiscard]] std::size_t opening() const;
  /// Those of the revoke that is under way, with their retry partitions.
  [[nodiscard]] const std::optional<std::vector<topic_partition>>& revoking() const { return revoking_; }

 private:
  enum class phase : std::uint8_t { needs_offset, announced, open, leaving };

  struct owned_partition {
    std::size_t route;
    std::optional<topic_partition> follows;  // For a retry partition: the one with which it comes and goes.
    phase now = phase::needs_offset;
    std::uint64_t epoch = 0;
    std::optional<std::int64_t> began_at{};  // Where its last actor started.
    std::optional<truncation> truncated{};   // Until an actor has been told.
    partition_address owner{};
  };

  struct fetch_end {
    std::int64_t offset;
    bool is_reached = false;
  };

  void apply_bounds(const fetch_for& request, std::optional<progress>& from);
  void close_actor(partition_address owner);
  void add(const topic_partition& source, std::optional<topic_partition> follows);
  void close(const topic_partition& source, phase next);
  void remove(std::span<const topic_partition> partitions);
  [[nodiscard]] bool owns(partition_address owner, const topic_partition& source) const;
  [[nodiscard]] std::vector<topic_partition> followers_missing_from(const partition_counts& counts) const;
  [[nodiscard]] std::vector<topic_partition> sharing_changelog(const topic_partition& source,
                                                               const owned_partition& own) const;

  plan_ptr plan_;
  message_sender actors_;
  driver& driver_;
  budget budget_;
  std::map<topic_partition, owned_partition> owned_;
  std::optional<std::vector<topic_partition>> revoking_;
  std::optional<fetch_bounds> bounds_;
  std::map<partition_address, fetch_end> ends_;
  std::uint64_t epochs_ = 0;
  std::uint64_t revokes_ = 0;
};

}  // namespace troupe::core
