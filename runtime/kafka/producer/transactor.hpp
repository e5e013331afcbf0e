// Carries out commits as Kafka transactions.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "core/messages/ports.hpp"
#include "kafka/producer/transactional_producer.hpp"
#include "workers/serial_queue.hpp"

namespace troupe::kafka {

/// Adds a `transactional.id` that no other member has. A static member keeps its own, and so ends at once a
/// transaction that it left open in a crash.
properties with_transactional_id(properties producer_settings, const properties& consumer_settings);

/// Runs one `commit_order` at a time on a thread of its own, since every call about transactions blocks, and answers
/// the committer. Only the poller's thread uses it.
class transactor {
 public:
  /// `settings` are a producer's, with a `transactional.id`.
  transactor(properties settings, core::plan_ptr plan, core::message_sender actors, reporter& reports);
  transactor(const transactor&) = delete;
  transactor& operator=(const transactor&) = delete;
  transactor(transactor&&) = delete;
  transactor& operator=(transactor&&) = delete;
  ~transactor();

  /// Connects ahead of the first order. That ends any transaction that an earlier process with its id left open.
  void warm_up();
  /// `member` has no partition, and is about to get some.
  void note_member(rd_kafka_t& member);
  /// Whether the group has dropped it since. During a rebalance librdkafka does not say so, and a static member is then
  /// let in again under a new id, with which its stale offsets would pass.
  [[nodiscard]] bool was_evicted(rd_kafka_t& member) const;
  /// `member` owns the order's partitions at this moment. Returns the answer if it is known at once.
  [[nodiscard]] std::optional<core::commit_answered> send(core::commit_order order, rd_kafka_t& member);
  /// Whether a transaction may yet move this partition's committed offset.
  [[nodiscard]] bool holds(const topic_partition& source) const;

 private:
  void run(core::commit_order& order, const group_generation& group);
  // Returns whether a topic was forbidden.
  bool commit_shared(std::span<core::commit_entry> entries, const group_generation& group,
                     core::commit_answered& answer);
  void stop_if_hopeless();

  core::message_sender actors_;
  std::string member_id_;
  std::atomic<bool> closing_{false};
  transactional_producer producer_;
  // An input topic whose offsets are forbidden fails any transaction. So after one, each gets a transaction of its own.
  bool by_topic_ = false;
  mutable std::mutex mutex_;
  std::set<topic_partition> held_;
  workers::serial_queue thread_{"troupe-txn"};
};

}  // namespace troupe::kafka
