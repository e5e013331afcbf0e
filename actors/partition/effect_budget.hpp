// What bounds the outputs, items and state writes that calls make, before they are made.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/attempt/outputs.hpp"
#include "core/messages/protocol.hpp"

namespace troupe::core {

/// A partition's side. A running record counts with what its effects are likely to cost. What does not fit into the
/// partition's own room must be lent by its route.
class effect_budget {
 public:
  /// How the partition stands.
  struct position {
    std::int64_t room;  ///< Its own, less the effects that it holds.
    std::size_t running;
  };

  /// So many records have succeeded, and their effects cost this much.
  void observe(std::int64_t records, std::int64_t bytes) {
    if (records > 0) cost_ = cost_ ? (3 * *cost_ + bytes) / (3 + records) : bytes / records;
  }

  /// How many records may start for `request`. Any loan is enough for one.
  [[nodiscard]] std::size_t affordable(const work_wanted& request, position now) {
    if (!cost_ && request.effect_cost > 0) cost_ = request.effect_cost;
    if (cost() == 0) return request.most;
    const std::int64_t count = (std::max<std::int64_t>(left(now), 0) + request.loan) / cost();
    return std::min(request.most, static_cast<std::size_t>(std::max<std::int64_t>(count, request.loan > 0 ? 1 : 0)));
  }

  /// What its dispatcher must be told, if anything. `batch` is how many records it would like to start together.
  [[nodiscard]] std::optional<overdraft> take_news(position now, int batch) {
    const std::int64_t rest = left(now);
    const overdraft state{std::max<std::int64_t>(-rest, 0),
                          cost() > 0 && rest<cost() * batch, cost()> 0 && rest < cost()};
    return std::exchange(told_, state) == state ? std::nullopt : std::optional{state};
  }

  /// What one record's effects have cost of late.
  [[nodiscard]] std::int64_t cost() const { return cost_.value_or(0); }

 private:
  [[nodiscard]] std::int64_t left(position now) const {
    return now.room - cost() * static_cast<std::int64_t>(now.running);
  }

  std::optional<std::int64_t> cost_;
  overdraft told_;
};

/// A route's side. It lends to one partition at a time, and at most half of what is left, so that one whose outputs
/// are stuck leaves some for the others.
class effect_lender {
 public:
  explicit effect_lender(std::int64_t funds) : spare_{funds} {}

  void note(const overdraft_changed& news) {
    overdraft& known = accounts_[news.partition];
    spare_ -= news.now.bytes - std::exchange(known, news.now).bytes;
    cost_ = news.effect_cost;
    has_changed_ = true;
  }

  /// A call has made these. Until a partition has told the cost, they stand for it, since its handler is free again
  /// first.
  void hear(const effects& made) {
    if (cost_ > 0) return;
    for (const output& each : made.outputs) cost_ += cost_of(each);
    for (const sink_item& each : made.items) cost_ += static_cast<std::int64_t>(each.size);
  }

  /// Fills in the loan. False if it is no use to ask the partition yet; `take_unblocked` has it then.
  [[nodiscard]] bool prepare(partition_address partition, work_wanted& request) {
    request.effect_cost = cost_;
    const auto found = accounts_.find(partition);
    if (found == accounts_.end() || !found->second.wants_loan) return true;
    if (!borrower_) request.loan = std::max<std::int64_t>(spare_ - found->second.bytes + 1, 0) / 2;
    if (borrower_ || (request.loan == 0 && found->second.needs_loan)) {
      blocked_.push_back(partition);
      return false;
    }
    borrower_ = partition;
    return true;
  }

  /// The partition has answered, and has said what it owes.
  void answered(partition_address partition) {
    if (borrower_ != partition) return;
    borrower_ = {};
    has_changed_ = true;
  }

  void forget(partition_address partition) {
    if (const auto gone = accounts_.extract(partition)) spare_ += gone.mapped().bytes;
    std::erase(blocked_, partition);
    answered(partition);
    has_changed_ = true;
  }

  /// The partitions that are worth asking again, in their order.
  [[nodiscard]] std::vector<partition_address> take_unblocked() {
    return std::exchange(has_changed_, false) ? std::exchange(blocked_, {}) : std::vector<partition_address>{};
  }

  /// Whether records wait for effects to be written.
  [[nodiscard]] bool holds_back() const { return !blocked_.empty() && !borrower_; }

 private:
  std::int64_t spare_;
  std::int64_t cost_ = 0;
  std::map<partition_address, overdraft> accounts_;
  partition_address borrower_;
  std::vector<partition_address> blocked_;
  bool has_changed_ = false;
};

}  // namespace troupe::core
