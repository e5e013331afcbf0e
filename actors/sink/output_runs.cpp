#include "actors/sink/output_runs.hpp"

#include <iterator>

namespace troupe::core {
namespace {

bool has_id(const output_runs::run& own, std::uint64_t delivery_id) {
  return delivery_id - own.first_id < own.outputs.size();
}

}  // namespace

void output_runs::add(const channel& way, std::uint64_t first_id, std::vector<pending_output> outputs, time_point now) {
  auto& [name, queue] = *channels_.try_emplace(way).first;
  const std::size_t count = outputs.size();
  run added{&name, first_id, std::move(outputs), std::vector<bool>(count), count, now};
  queue.push_back(&runs_.emplace_hint(runs_.end(), first_id, std::move(added))->second);
}

output_runs::run* output_runs::find(std::uint64_t delivery_id) {
  if (last_found_ != nullptr && has_id(*last_found_, delivery_id)) return last_found_;
  const auto next = runs_.upper_bound(delivery_id);
  if (next == runs_.begin() || !has_id(std::prev(next)->second, delivery_id)) return nullptr;
  return last_found_ = &std::prev(next)->second;
}

void output_runs::note_written(run& own, std::uint64_t delivery_id, std::vector<receipt>& receipts) {
  own.written[delivery_id - own.first_id] = true;
  if (--own.unwritten > 0) return;
  const auto found = channels_.find(*own.way);
  std::deque<run*>& queue = found->second;
  for (; !queue.empty() && queue.front()->unwritten == 0; queue.pop_front()) {
    const auto done = runs_.extract(queue.front()->first_id);
    for (const pending_output& each : done.mapped().outputs) receipts.push_back(each.origin);
  }
  if (queue.empty()) channels_.erase(found);
  last_found_ = nullptr;
}

std::vector<output_runs::run> output_runs::take_out(const channel& way) {
  std::vector<run> taken;
  const auto gone = channels_.extract(way);
  if (!gone) return taken;
  for (const run* each : gone.mapped()) {
    taken.push_back(std::move(runs_.extract(each->first_id).mapped()));
    taken.back().way = nullptr;
  }
  last_found_ = nullptr;
  return taken;
}

std::vector<output_runs::channel> output_runs::channels_of(partition_address source) const {
  std::vector<channel> found;
  for (auto next = channels_.lower_bound({source, ""}); next != channels_.end() && next->first.first == source;
       ++next) {
    found.push_back(next->first);
  }
  return found;
}

}  // namespace troupe::core
