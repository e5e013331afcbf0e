// A dead-letter topic on a cluster, as it was when the command started.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "command/common/console.hpp"
#include "command/dlq/ledger.hpp"
#include "command/dlq/request.hpp"
#include "kafka/tools/cluster_client.hpp"
#include "kafka/tools/log_reader.hpp"

namespace troupe::dlq {

/// Changes the cluster only in `provide_topic` and `grow_topic`. Its calls throw `std::runtime_error`.
class dead_letter_topic {
 public:
  /// Connects, and notes where each partition ends. `asked` must outlive it.
  explicit dead_letter_topic(const request& asked);

  /// Visits the letters that pass the filter, a partition at a time, until `stop` is requested. Shows how far it is on
  /// `bar`, unless that is null.
  void scan(const std::function<void(letter)>& visit, console* bar, const std::stop_token& stop = {});

  /// What has been replayed by now. Throws if the ledger is damaged, or is about an earlier topic of this name.
  [[nodiscard]] ledger read_ledger();
  /// The same, but with a note and an empty ledger instead of the exception.
  [[nodiscard]] ledger read_ledger_or_warn(console& out);

  /// The client that it uses.
  [[nodiscard]] kafka::cluster_client& cluster() { return cluster_; }
  /// The partition count of each topic that it knows of.
  [[nodiscard]] const std::map<std::string, int>& topics() const { return topics_; }
  /// Creates `topic` after `model` if it is missing, and adds it to `topics`.
  void provide_topic(const std::string& topic, const std::string& model);
  /// Gives `topic` as many partitions as `model` has. Throws `kafka::cluster_error`.
  void grow_topic(const std::string& topic, const std::string& model);

 private:
  [[nodiscard]] bool still_holds(std::int32_t partition, const witness& seen);

  const request& asked_;
  kafka::cluster_client cluster_;
  std::map<std::string, int> topics_;
  kafka::log_reader scanner_;
  kafka::log_reader reader_;  // For the ledger and its witnesses, which may be read during a scan.
  std::vector<core::offset_range> ranges_;
};

}  // namespace troupe::dlq
