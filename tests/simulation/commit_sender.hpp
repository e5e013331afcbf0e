// A member's commits and transactions, on their way to the brokers and back.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simulation/machine.hpp"
#include "simulation/surroundings.hpp"
#include "testing/cluster/fake_transaction.hpp"

namespace troupe::seeded {

/// Carries out one `commit_order` at a time, and answers the committer. A transaction takes two trips, so a process can
/// die or lose its partitions while its offsets are pending.
class commit_sender {
 public:
  /// An order, and who gives it.
  struct request {
    core::commit_order order;
    member_id member;
    std::uint64_t generation;
    std::map<topic_partition, assignment_history*> origins;
  };

  /// `on_answer` runs after each order's end.
  commit_sender(const surroundings& outside, machine& host, process_history& history, std::string transactional_id,
                std::function<void()> on_answer);

  /// Ends the transaction that an earlier process with its id has left open.
  void warm_up();
  void send(request asked);
  /// Whether a transaction may yet move this partition's committed offset.
  [[nodiscard]] bool holds(const topic_partition& source) const;

 private:
  struct under_way : request {
    time_point sent;
    core::commit_answered answer;
    std::vector<testing::fake_transaction> transactions{};
  };
  using order_ptr = std::shared_ptr<under_way>;

  // These run at the brokers.
  [[nodiscard]] std::string commit_offsets(const under_way& own);
  [[nodiscard]] bool open_transaction(under_way& own, const testing::fake_transaction& next);
  void commit_transaction(under_way& own, const testing::fake_transaction& open);
  void abort_transaction();
  void audit_stored(const under_way& own, const std::vector<core::commit_entry>& entries);

  void send_offsets(const order_ptr& own);
  void transact(const order_ptr& own, std::size_t index);
  void answer(const order_ptr& own);

  surroundings outside_;
  world& world_ = outside_.all;
  testing::fake_cluster& cluster_ = outside_.logs.cluster;
  machine& machine_;
  process_history& history_;
  std::string transactional_id_;
  std::function<void()> on_answer_;
  order_ptr current_;
  std::optional<testing::fake_cluster::producer> producer_;
  std::uint64_t ended_transactions_ = 0;
};

}  // namespace troupe::seeded
