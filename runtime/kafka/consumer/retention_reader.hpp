// Tells partitions with parked lanes how long their topics keep records.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>

#include "actors/group_member/messages.hpp"
#include "actors/partition/messages.hpp"
#include "kafka/admin/topic_admin.hpp"
#include "workers/serial_queue.hpp"

namespace troupe::kafka {

/// Answers `retention_wanted` on a thread of its own, which it starts when it is first asked.
class retention_reader : private detail::pinned {
 public:
  /// `settings` are a producer's. It gives its calls up soon after `closing` is set.
  retention_reader(core::plan_ptr plan, properties settings, reporter& reports, const std::atomic<bool>& closing);
  ~retention_reader() override;

  void ask(const core::retention_wanted& request);

 private:
  struct known {
    core::time_point read_at;
    std::optional<core::retention_read> limits;
  };

  // Nothing if the brokers do not answer.
  [[nodiscard]] std::optional<core::retention_read> read(const std::string& topic);

  core::plan_ptr plan_;
  reporter& reports_;
  const std::atomic<bool>& closing_;
  topic_admin admin_;
  std::map<std::string, known> topics_;
  std::optional<workers::serial_queue> thread_;
};

}  // namespace troupe::kafka
