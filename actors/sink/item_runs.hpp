// A sink's items as the partitions sent them, for as long as none has failed.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "actors/sink/messages.hpp"

namespace troupe::core {

/// The values of a batch, which its call shares with the queue.
using item_values = std::vector<std::shared_ptr<const void>>;

/// A queue that spends nothing on a single item: runs go into a batch, and are acknowledged, whole.
class item_runs {
 public:
  /// Items that have left the queue.
  struct batch {
    /// Stands for the next so many of `values`.
    struct part {
      partition_address source;
      time_point queued_at;
      std::vector<receipt> receipts;
    };
    std::vector<part> parts;
    std::shared_ptr<const item_values> values;
  };

  void add(partition_address source, item_run items, time_point now);
  /// The oldest `most`, or all.
  [[nodiscard]] batch take(std::size_t most);
  /// Drops a partition's.
  void forget(partition_address source);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// When the oldest came, if there is any.
  [[nodiscard]] time_point oldest() const { return runs_.empty() ? never : runs_.front().queued_at; }

 private:
  struct run {
    partition_address source;
    time_point queued_at;
    item_run items;
    std::size_t taken = 0;

    [[nodiscard]] std::size_t left() const { return items.values.size() - taken; }
  };

  std::deque<run> runs_;
  std::size_t size_ = 0;
};

}  // namespace troupe::core
