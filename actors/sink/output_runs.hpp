// The outputs that are on their way while nothing goes wrong.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/messages/addresses.hpp"
#include "core/messages/pending_output.hpp"

namespace troupe::core {

/// A run is the outputs that one message of a partition has for one topic. It is acknowledged whole, and after the
/// earlier runs of its channel, so it needs nothing for each lane. That is right only while no output fails or lags:
/// then the channel's runs must be taken out, and followed lane by lane.
class output_runs {
 public:
  /// One slow output holds back its channel's others for this long at most.
  static constexpr std::chrono::seconds longest_wait{1};

  /// A partition, and a topic that it writes.
  using channel = std::pair<partition_address, std::string>;
  /// Its outputs have consecutive delivery ids.
  struct run {
    const channel* way;  ///< Null once it is taken out.
    std::uint64_t first_id;
    std::vector<pending_output> outputs;
    std::vector<bool> written;
    std::size_t unwritten;
    time_point sent_at;
  };

  /// Ids must rise.
  void add(const channel& way, std::uint64_t first_id, std::vector<pending_output> outputs, time_point now);
  /// The run that has this output, or null.
  [[nodiscard]] run* find(std::uint64_t delivery_id);
  /// One of its outputs is written. Adds the receipts of the runs that this completes, after which `own` may be gone.
  void note_written(run& own, std::uint64_t delivery_id, std::vector<receipt>& receipts);
  /// A channel's runs, oldest first.
  [[nodiscard]] std::vector<run> take_out(const channel& way);
  /// Those that have runs of this partition.
  [[nodiscard]] std::vector<channel> channels_of(partition_address source) const;

  /// When the oldest run has waited for too long, and its channel.
  [[nodiscard]] time_point next_overdue() const {
    return runs_.empty() ? never : runs_.begin()->second.sent_at + longest_wait;
  }
  [[nodiscard]] channel oldest_channel() const { return *runs_.begin()->second.way; }

 private:
  std::map<channel, std::deque<run*>> channels_;
  std::map<std::uint64_t, run> runs_;  // By their first ids.
  run* last_found_ = nullptr;
};

}  // namespace troupe::core
