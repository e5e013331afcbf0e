// Where a retry topic's records wait for their time.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "actors/partition/messages.hpp"

namespace troupe::core {

/// Stands between the poller and a retry partition's mailbox. It lets records through in offset order, each once it is
/// due, so to the rest of the partition a record that is not due has not been fetched yet.
class delay_queue {
 public:
  void enter(records_fetched fetched);
  /// The next records that are due, as the poller would have sent them. Nothing once there are none.
  [[nodiscard]] std::optional<records_fetched> release(const turn& t);

  [[nodiscard]] time_point next_wake() const { return wake_at_; }
  [[nodiscard]] load held() const { return held_; }

 private:
  std::deque<records_fetched> waiting_;
  std::size_t released_ = 0;           // Of the first one's records.
  std::optional<timestamp> head_due_;  // Known once the partition has heard where the head is.
  time_point wake_at_ = never;
  load held_;
};

}  // namespace troupe::core
