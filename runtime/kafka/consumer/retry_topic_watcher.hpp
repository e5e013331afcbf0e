// Finds the retry topics that a consumer must read.
#pragma once

#include <atomic>
#include <map>
#include <set>
#include <string>

#include "core/plan/plan.hpp"
#include "kafka/admin/topic_maker.hpp"
#include "kafka/consumer/log_ids.hpp"

namespace troupe::kafka {

/// They are a source's configured tiers, the one for replays, and any that an earlier configuration had.
class retry_topic_watcher {
 public:
  /// Calls give up soon after `closing` is set.
  retry_topic_watcher(core::plan_ptr plan, const properties& producer_settings, reporter& reports,
                      const std::atomic<bool>& closing);

  /// The retry topics of these sources that exist, and the sources themselves, as far as is known. Creates the missing
  /// tiers of each source, once. Blocks, and is for one thread at a time.
  [[nodiscard]] partition_counts look(rd_kafka_t& client, const std::set<std::string>& sources);

 private:
  [[nodiscard]] int tiers_of(const std::string& source) const;
  [[nodiscard]] std::set<std::string> candidates(const std::set<std::string>& sources, core::time_point now) const;
  void note_refusal(const std::string& topic, core::time_point now);
  void create_tiers(const std::string& source);

  core::plan_ptr plan_;
  reporter& reports_;
  const std::atomic<bool>& closing_;
  topic_maker maker_;
  partition_counts found_;
  std::set<std::string> surveyed_;  // For any other source, every tier is asked for.
  std::map<std::string, core::time_point> forbidden_until_;
};

}  // namespace troupe::kafka
