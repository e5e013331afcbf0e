// The thread that owns the producer handles.
#pragma once

#include <functional>
#include <memory>

#include "core/plan/plan.hpp"
#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// Serves `ports::producer`. It connects when there is first something to write, and again after a fatal error.
class producer {
 public:
  producer(properties settings, core::plan_ptr plan, core::message_sender actors,
           std::function<void(const core::log_line&)> log);
  producer(const producer&) = delete;
  producer& operator=(const producer&) = delete;
  producer(producer&&) = delete;
  producer& operator=(producer&&) = delete;
  /// Drops what is unsent: its records were not committed.
  ~producer();

  /// Never blocks. Any thread may call it.
  void post(core::producer_message message);

 private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace troupe::kafka
