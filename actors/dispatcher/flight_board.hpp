// A route's async attempts, from their hand-off until they land.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/attempt/blame.hpp"
#include "actors/dispatcher/breaker.hpp"
#include "core/handoff/flight.hpp"

namespace troupe::core {

/// Does for flights what a host does for a call: enforces the deadline, and asks them to stop.
class flight_board {
 public:
  /// Where a flight comes from.
  struct origin {
    partition_address partition;
    host_address host;
    breaker::era began;
    blame::call knew;
  };
  /// A flight that is off the board, and what it means for its record.
  struct arrival {
    origin from;
    record_result record;
    time_point began;
  };

  explicit flight_board(std::chrono::milliseconds deadline) : deadline_{deadline} {}

  void add(std::shared_ptr<flight> own, const origin& from, const record_result& record, time_point now);
  /// For one that was never launched.
  void cancel(const flight& own);
  /// The successes that one `strip_occupied` stands for, each for `land`.
  [[nodiscard]] std::vector<flight_landed> next_run() { return strip_->take_run(); }
  /// Nothing if it was given up before.
  [[nodiscard]] std::optional<arrival> land(flight_landed news);
  /// Gives up the next flight that has ignored its deadline for too long, if there is one.
  [[nodiscard]] std::optional<arrival> give_up_one(time_point now);

  /// Asks these to stop. From now on only `done` counts for them.
  void interrupt(const std::function<bool(const origin&)>& chosen);
  /// Likewise, the flight of one record.
  void interrupt(partition_address partition, slot which);
  /// Their partition is gone, so they get only a moment more, and no blame.
  void orphan(partition_address partition, time_point now);
  /// Asks those that are past their deadline to stop, and sends the stop requests made since the last call.
  void advance(turn& t);
  [[nodiscard]] time_point next_wake() const;
  [[nodiscard]] bool serves(partition_address partition) const { return counts_.contains(partition); }

 private:
  struct entry {
    std::shared_ptr<flight> own;
    arrival ticket;
    time_point due;
    bool asked_to_stop = false;
    bool overdue = false;
    bool orphaned = false;
  };
  using place = std::list<entry>::iterator;

  void ask_to_stop(entry& chosen);
  void make_overdue(place late, time_point now);
  [[nodiscard]] attempt late_result(const entry& late) const;
  arrival remove(place gone, attempt result);

  std::chrono::milliseconds deadline_;
  std::shared_ptr<landing_strip> strip_ = std::make_shared<landing_strip>();
  std::list<entry> on_time_;  // Both are in the order of `due`.
  std::list<entry> overdue_;
  absl::flat_hash_map<const flight*, place> places_;
  std::map<partition_address, std::size_t> counts_;
  std::vector<std::shared_ptr<flight>> to_stop_;
};

}  // namespace troupe::core
