#include "actors/partition/delay_queue.hpp"

#include <algorithm>

#include "core/formats/retry_copy.hpp"

namespace troupe::core {
namespace {

// The wall clock can be set, so it is looked at again this often.
constexpr std::chrono::milliseconds longest_sleep{5'000};

timestamp due_of_copy(const record_data& copy) {
  const std::optional<retry_info> info = read_retry_info(copy);
  return info ? info->due : timestamp{};
}

}  // namespace

void delay_queue::enter(records_fetched fetched) {
  if (fetched.records) held_ += fetched.records->cost;
  waiting_.push_back(std::move(fetched));
}

std::optional<records_fetched> delay_queue::release(const turn& t) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(t.wall);
  const bool head_waits = head_due_ && now < *head_due_;
  wake_at_ = head_waits ? t.now + std::min(*head_due_ - now, longest_sleep) : never;
  if (head_waits || waiting_.empty()) return std::nullopt;

  records_fetched part = waiting_.front();
  head_due_.reset();
  if (part.records) {
    const std::vector<record_data>& all = part.records->records;
    chunk_builder due;
    for (; released_ < all.size() && due_of_copy(all[released_]) <= now; ++released_) due.add_copy(all[released_]);
    if (released_ < all.size()) {
      head_due_ = due_of_copy(all[released_]);
      part.next = all[released_].offset;
      part.at_end = true;  // No earlier owner can have run what lies beyond.
    }
    held_ -= due.cost();
    part.records = due.empty() ? nullptr : due.finish(part.records->source, nullptr);
  }
  if (!head_due_) {
    waiting_.pop_front();
    released_ = 0;
  }
  return part;
}

}  // namespace troupe::core
