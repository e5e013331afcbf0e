#include "kafka/producer/pacer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace troupe::core {
namespace {

constexpr std::size_t most_without_spinning = 4;
constexpr std::size_t largest_wave = 8 << 20;  // librdkafka copies what it is given.

}  // namespace

bool pacer::queue::holds_back() const { return unanswered > most_without_spinning && overdue <= most_without_spinning; }

time_point pacer::queue::due() const {
  if (waiting.records.empty()) return never;
  return holds_back() ? last_wave + longest_wait : time_point{};
}

void pacer::add(produce_order order) {
  auto own = topics_.end();
  for (auto& each : order.records) {
    const std::string_view topic = each.record.topic();
    if (own == topics_.end() || own->first != topic) own = topics_.try_emplace(std::string{topic}).first;
    own->second.waiting.records.push_back(std::move(each));
  }
}

produce_order pacer::release(time_point now) { return release_due_by(now, now); }

produce_order pacer::release_all(time_point now) { return release_due_by(never, now); }

produce_order pacer::release_due_by(time_point limit, time_point now) {
  produce_order wave;
  for (auto& [topic, each] : topics_) {
    if (each.waiting.records.empty() || each.due() > limit) continue;
    if (each.holds_back()) {
      each.overdue = each.unanswered;
      each.first_timely = each.waiting.records.front().delivery_id;
    }
    std::vector<outgoing>& waiting = each.waiting.records;
    auto end = waiting.begin();
    for (std::size_t bytes = 0; end != waiting.end() && (bytes < largest_wave || limit == never); ++end) {
      bytes += end->record.wire_size();
    }
    each.unanswered += static_cast<std::size_t>(end - waiting.begin());
    each.last_wave = now;
    std::move(waiting.begin(), end, std::back_inserter(wave.records));
    waiting.erase(waiting.begin(), end);
  }
  return wave;
}

void pacer::answered(std::string_view topic, std::uint64_t delivery_id) {
  const auto found = topics_.find(topic);
  if (found == topics_.end()) return;
  queue& own = found->second;
  if (delivery_id < own.first_timely) --own.overdue;
  if (--own.unanswered == 0 && own.waiting.records.empty()) topics_.erase(found);
}

time_point pacer::next_release() const {
  time_point soonest = never;
  for (const auto& [topic, each] : topics_) soonest = std::min(soonest, each.due());
  return soonest;
}

}  // namespace troupe::core
