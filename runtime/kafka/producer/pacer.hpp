// When the producer is given its next records.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/messages/ports.hpp"

namespace troupe::core {

/// librdkafka's idempotent producer sends a partition nothing more while five of its records are unanswered, and its
/// thread spins for as long as more are due. A slow broker would so cost a whole core. So a topic's records wait here
/// until the earlier ones are answered, and go in waves.
class pacer {
 public:
  /// A partition that does not answer holds the rest of its topic up once, for this long at most. The topic is then not
  /// paced until the overdue records are answered.
  static constexpr std::chrono::seconds longest_wait{1};

  /// Ids must rise.
  void add(produce_order order);
  /// What may be sent now, in order within each topic.
  [[nodiscard]] produce_order release(time_point now);
  /// All that waits, in the same order.
  [[nodiscard]] produce_order release_all(time_point now);
  /// A record that was released has its result.
  void answered(std::string_view topic, std::uint64_t delivery_id);
  /// When `release` has something, if no answer comes before.
  [[nodiscard]] time_point next_release() const;

 private:
  struct queue {
    produce_order waiting;
    std::size_t unanswered = 0;
    time_point last_wave{};
    std::size_t overdue = 0;  // Unanswered records with ids below `first_timely`.
    std::uint64_t first_timely = 0;

    [[nodiscard]] bool holds_back() const;
    [[nodiscard]] time_point due() const;
  };

  [[nodiscard]] produce_order release_due_by(time_point limit, time_point now);

  std::map<std::string, queue, std::less<>> topics_;  // Only those with records that wait or are unanswered.
};

}  // namespace troupe::core
