// Kafka in memory, as one consumer group sees it. tests/integration/cluster_contract_test.cpp holds it to the real one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <troupe/record.hpp>
#include <utility>
#include <vector>

#include "core/offsets/progress.hpp"

namespace troupe::testing {

/// Topics, transactions and the group's offsets. It outlasts a consumer, and every call takes effect at once.
class fake_cluster {
 public:
  /// One partition, and what the group has committed for it.
  struct log {
    std::map<std::int64_t, output> records;  ///< Not those of open or aborted transactions, so offsets have gaps.
    std::int64_t end = 0;
    std::optional<std::int64_t> committed;
    std::string metadata;
    std::optional<core::log_id> id;
    std::int64_t start = 0;  ///< The records before it are deleted. Only a test still sees them.
    std::optional<std::chrono::milliseconds> retention{};  ///< It is only reported.
  };
  /// One partition's part of a commit.
  struct offset_commit {
    topic_partition source;
    std::int64_t next;
    std::string metadata{};
  };
  /// A client with a `transactional.id`. It is fenced once another has that id.
  struct producer {
    std::string id;
    std::uint64_t epoch = 0;
  };

  /// `clock` gives the time of a record that has none.
  explicit fake_cluster(std::function<timestamp()> clock) : clock_{std::move(clock)} {}

  /// Throws `std::invalid_argument` if it exists, or would have no partition.
  void create_topic(const std::string& topic, int count);
  /// Creates the topic, with one partition, if it is missing. Returns how many it has.
  std::int32_t ensure_topic(const std::string& topic);
  /// Likewise, with as many partitions as `model` has.
  std::int32_t ensure_topic_like(const std::string& topic, const std::string& model);
  /// Where Java's producer would put a record with this key.
  [[nodiscard]] std::int32_t partition_of(const std::string& topic, std::string_view key) const;
  [[nodiscard]] std::map<std::string, std::int32_t> partition_counts() const;

  /// Throws `std::out_of_range` if the record names a partition that its topic lacks. Null keys take turns.
  void append(output record);
  void commit(const offset_commit& position);

  /// Fences any earlier producer with this id, and aborts its transaction.
  producer init_transactions(const std::string& id);
  [[nodiscard]] bool is_fenced(const producer& who) const { return producers_.at(who.id).epoch != who.epoch; }
  /// These begin a transaction if none is open. `who` must not be fenced. This one returns the record's offset.
  std::int64_t append(const producer& who, output record);
  void send_offset(const producer& who, offset_commit position);
  /// Ends the open transaction, if any, with a marker in each of its partitions. False if `who` is fenced.
  bool commit_transaction(const producer& who);
  void abort_transaction(const producer& who);

  /// Where a `read_committed` reader must stop: at the first record of an open transaction, or at the end.
  [[nodiscard]] std::int64_t stable_end(const topic_partition& source) const;
  /// Whether an open transaction has an offset for it, so that the group's offset cannot be told yet.
  [[nodiscard]] bool has_pending_offset(const topic_partition& source) const;
  /// A topic's records, in the order in which they were committed.
  [[nodiscard]] std::vector<output> records(const std::string& topic) const;

  std::map<topic_partition, log> partitions;
  /// The consumer may not write to these.
  std::set<std::string> refused_topics;
  /// Which of the consumer's records it refuses, together with their batch.
  std::function<bool(const output&)> finds_invalid = [](const output& /*any*/) { return false; };
  /// Sees each record, with its offset, when it is committed.
  std::function<void(std::int64_t, const output&)> on_record;

 private:
  struct topic_state {
    std::int32_t partitions = 0;
    std::int32_t next_for_null = 0;
    std::vector<std::pair<std::int32_t, std::int64_t>> written{};
  };
  struct transaction {
    std::uint64_t epoch = 0;
    std::vector<std::pair<std::int64_t, output>> records{};
    std::map<topic_partition, std::int64_t> first_offsets{};
    std::map<topic_partition, offset_commit> offsets{};
  };

  /// Gives the record its partition and time, and returns its offset.
  std::int64_t place(output& record);
  void publish(std::int64_t offset, output record);
  transaction& transaction_of(const producer& who);
  transaction close(transaction& open);

  std::function<timestamp()> clock_;
  std::map<std::string, topic_state> topics_;
  std::map<std::string, transaction> producers_;
};

}  // namespace troupe::testing
