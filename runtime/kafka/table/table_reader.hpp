// Loads a table from its topic, and follows it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <troupe/detail/entity_spec.hpp>

#include "core/messages/ports.hpp"
#include "kafka/client/properties.hpp"
#include "workers/message_queue.hpp"

namespace troupe::kafka {

/// Has a thread and a client of its own, which joins no group. Once a second it asks where the topic ends, and
/// confirms the table when it has read that far. If the topic goes back, it starts again with an empty table.
class table_reader {
 public:
  table_reader(properties consumer_settings, std::shared_ptr<const detail::table_spec> table,
               std::function<void(const core::log_line&)> log);
  table_reader(const table_reader&) = delete;
  table_reader& operator=(const table_reader&) = delete;
  table_reader(table_reader&&) = delete;
  table_reader& operator=(table_reader&&) = delete;
  /// Waits for the request that is out, if any.
  ~table_reader();

 private:
  class session;

  void run();
  void report(const std::string& problem) const;

  properties settings_;
  std::shared_ptr<const detail::table_spec> table_;
  std::function<void(const core::log_line&)> log_;
  std::atomic<bool> leaving_{false};
  workers::message_queue<bool> bell_;
  std::thread thread_;
};

}  // namespace troupe::kafka
