// How a partition ends its work, for a revoke, a shutdown or a rewind.
#pragma once

#include <cstdint>
#include <optional>

#include "actors/dispatcher/messages.hpp"

namespace troupe::core {

/// Starts no more calls, and waits for the running ones and their outputs. At the deadline it asks the calls to stop,
/// and gives them a moment. Then it stops the partition's own handler actor, if there is one.
class drain {
 public:
  /// How a drain has ended.
  enum class result : std::uint8_t { clean, work_is_left };
  /// What the partition still has.
  struct activity {
    bool is_quiet;  ///< No call is running, and no output, sink item or state write is pending.
    bool has_records;
  };

  drain(address<dispatcher_message> dispatcher, duration interrupt_grace, bool has_own_handler)
      : dispatcher_{dispatcher}, interrupt_grace_{interrupt_grace}, has_own_handler_{has_own_handler} {}

  /// A second order can only bring the deadline forward.
  void on(drain_order order);
  void on(handler_retired /*unused*/, time_point now);
  /// Returns a result once.
  [[nodiscard]] std::optional<result> advance(activity now, turn& t);

  [[nodiscard]] bool has_begun() const { return phase_ != phase::running; }
  [[nodiscard]] bool has_ended() const { return phase_ == phase::drained; }
  [[nodiscard]] time_point next_wake() const { return deadline_; }

 private:
  enum class phase : std::uint8_t {
    running,
    draining,      // Waits for calls and outputs.
    interrupting,  // The drain time is over, and calls have a moment to stop.
    retiring,      // Waits for its own handler's `on_stop`.
    drained,
  };

  address<dispatcher_message> dispatcher_;
  duration interrupt_grace_;
  bool has_own_handler_;
  phase phase_ = phase::running;
  time_point deadline_ = never;
};

}  // namespace troupe::core
