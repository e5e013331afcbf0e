// Writes batches of records, each in a transaction, for tools.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <troupe/record.hpp>
#include <vector>

#include "kafka/tools/cluster_client.hpp"

namespace troupe::kafka {

/// A newer writer has the same transactional id. The open transaction, if any, is aborted.
class writer_replaced : public cluster_error {
 public:
  using cluster_error::cluster_error;
};

/// What became of one record.
struct delivery {
  std::string error{};     ///< Empty if it was acknowledged.
  bool too_large = false;  ///< Whether the error is its size.
  bool withdrawn = false;  ///< Whether the error is only that another record failed.

  /// Whether it failed for a reason of its own.
  [[nodiscard]] bool is_cause() const { return !error.empty() && !withdrawn; }
};

/// Creates no topic. Calls block and fail as `cluster_client`'s do. A writer that has thrown is of no more use.
class batch_writer {
 public:
  /// From a producer's settings. Shuts out every earlier writer with the same `transactional_id`, and waits until its
  /// transaction has ended. With no id, `begin`, `commit` and `abort` do nothing.
  batch_writer(properties settings, const std::optional<std::string>& transactional_id,
               std::chrono::milliseconds timeout);
  batch_writer(const batch_writer&) = delete;
  batch_writer& operator=(const batch_writer&) = delete;
  ~batch_writer();

  /// Opens a transaction, which the brokers abort if it outlasts the timeout.
  void begin();
  /// Writes `records` in order, and waits for the result of each. After a failure, abort the transaction.
  /// The writer is then of no more use for that partition, since librdkafka leaves a gap in its sequence numbers.
  [[nodiscard]] std::vector<delivery> send(std::span<const output> records);
  /// If it throws, the transaction may still have been committed, but only as a whole.
  void commit();
  /// Hides what was sent from those who read only committed records. Throws only `writer_replaced`: if it fails
  /// otherwise, the brokers abort the transaction after the timeout, or when the next writer starts.
  void abort();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::kafka
