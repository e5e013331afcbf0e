// The part of a route's budget that its partitions borrow for large effects.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "actors/dispatcher/messages.hpp"
#include "core/attempt/outputs.hpp"

namespace troupe::core {

/// Lends to one partition at a time, and at most half of what is left, so that one whose outputs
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

  /// Until a partition has told the cost, the effects of the first call stand for it, since its handler is free again
  /// first.
  void hear(const record_result& success) {
    if (cost_ > 0) return;
    if (const auto* output = std::get_if<packed_output>(&success.made)) cost_ = cost_of(*output);
    if (const auto* item = std::get_if<sink_item>(&success.made)) cost_ = item->cost;
    if (!success.result) return;
    for (const packed_output& each : success.result->made.outputs) cost_ += cost_of(each);
    for (const sink_item& each : success.result->made.items) cost_ += each.cost;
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
