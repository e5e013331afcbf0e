#include "kafka/producer/batch_sizes.hpp"

#include <algorithm>
#include <iterator>

namespace troupe::core {

void batch_sizes::add(produce_order order, time_point now) {
  auto own = topics_.end();
  for (auto& each : order.records) {
    const std::string_view topic = each.record.topic();
    if (own == topics_.end() || own->first != topic) own = topics_.try_emplace(std::string{topic}).first;
    if (now >= own->second.ask_at) {
      own->second.ask_at = never;
      questions_.push_back(own->first);
    }
    own->second.waiting.records.push_back(std::move(each));
  }
}

void batch_sizes::learn(const std::string& topic, std::size_t size, time_point until) {
  destination& own = topics_.at(topic);
  own.size = size;
  own.ask_at = until;
}

void batch_sizes::answered(std::string_view topic, bool failed) {
  destination& own = topics_.find(topic)->second;
  --own.unanswered;
  if (failed && own.ask_at != never) own.ask_at = {};
}

// A larger size can wait for a quiet moment. A smaller one cannot.
std::vector<batch_sizes::sized_order> batch_sizes::release() {
  std::vector<sized_order> ready;
  for (auto& [topic, own] : topics_) {
    if (own.waiting.records.empty() || !own.size) continue;
    if (own.unanswered == 0) own.size_in_use = *own.size;
    if (own.size_in_use > *own.size) continue;
    own.unanswered += own.waiting.records.size();
    ready.push_back({own.size_in_use, std::exchange(own.waiting, {})});
  }
  return ready;
}

produce_order batch_sizes::drop() {
  produce_order all;
  for (auto& [topic, own] : topics_) {
    std::ranges::move(own.waiting.records, std::back_inserter(all.records));
    own.waiting = {};
  }
  return all;
}

}  // namespace troupe::core
