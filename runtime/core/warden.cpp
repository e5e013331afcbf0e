#include "core/warden.hpp"

namespace troupe::core {

void warden::on_letter(const letter& mail, turn& t) {
  const auto admit = [&](partition_arrived arrival) {
    partitions_.insert(arrival.partition);
    if (!hushed_) t.send(arrival.partition, warden_order::carry_on);
  };
  open<warden_message>(mail, overloaded{admit, [this](partition_left news) { forget(news.partition); },
                                        [this](fell_quiet news) { unquiet_.erase(news.partition); },
                                        [this](solitude_wanted request) { line_.push_back(request.partition); },
                                        [this](solitude_ended /*unused*/) { holder_ = {}; }});
}

void warden::forget(partition_address partition) {
  partitions_.erase(partition);
  unquiet_.erase(partition);
  std::erase(line_, partition);
  if (holder_ == partition) holder_ = {};
}

void warden::advance(turn& t) {
  if (holder_ || !unquiet_.empty()) return;
  if (hushed_ && !line_.empty()) {
    holder_ = line_.front();
    line_.pop_front();
    t.send(holder_, warden_order::run_alone);
  } else if (hushed_ || !line_.empty()) {
    hushed_ = !hushed_;
    if (hushed_) unquiet_ = partitions_;
    for (const partition_address each : partitions_)
      t.send(each, hushed_ ? warden_order::hush : warden_order::carry_on);
  }
}

}  // namespace troupe::core
