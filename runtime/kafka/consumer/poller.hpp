// The thread that owns the consumer handle.
#pragma once

#include <functional>
#include <memory>

#include "actors/group_member/messages.hpp"
#include "core/messages/ports.hpp"
#include "core/plan/plan.hpp"
#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// Serves `ports::poller`: turns librdkafka's events into messages, and messages into calls that do not block.
class poller {
 public:
  /// Is called on the poller's thread, twice a second or more. It must not block.
  using pulse_listener = std::function<void(const core::poller_pulse&)>;

  /// Joins no group until it is told to. Throws `std::runtime_error` if librdkafka refuses the settings. Retry
  /// topics are created, and transactions written, with `producer_settings`.
  poller(const properties& settings, const properties& producer_settings, core::plan_ptr plan,
         core::message_sender actors, std::function<void(const core::log_line&)> log, pulse_listener listener);
  poller(const poller&) = delete;
  poller& operator=(const poller&) = delete;
  poller(poller&&) = delete;
  poller& operator=(poller&&) = delete;
  /// Leaves the group, which can block for long while the brokers are down.
  ~poller();

  /// Never blocks. Any thread may call it.
  void post(core::poller_message message);
  /// It joins only once this allows it too. If that ends, it drains, commits and leaves. Any thread may call it.
  void permit_joining(bool may_join);

 private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace troupe::kafka
