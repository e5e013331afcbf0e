// Finds the retry topics that a consumer must read.
#pragma once

#include <atomic>
#include <map>
#include <regex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/blueprint.hpp"
#include "kafka/topic_maker.hpp"

namespace troupe::kafka {

/// A consumer subscribes only to those that exist: a missing or forbidden topic would be an error, and under KIP-848
/// keep it out of its group. They are its routes' tiers, the one for replays, and any that an earlier configuration
/// had.
class retry_scout {
 public:
  retry_scout(core::blueprint_ptr plan, const properties& producer_settings, reporter& reports);

  /// Those that exist, as far as is known. Creates the missing tiers of each source, once. A pattern's sources are
  /// known from what has been `assigned`. Blocks, and is for one thread at a time.
  [[nodiscard]] std::set<std::string> look(rd_kafka_t& client, std::span<const topic_partition> assigned);
  /// Leaves out those for which the group has no offset.
  static void keep_committed(rd_kafka_t& client, std::set<std::string>& topics);
  /// Makes `look` return soon, from any thread.
  void give_up() { leaving_ = true; }

 private:
  struct source {
    int configured = 0;     // How many tiers its route has.
    bool surveyed = false;  // Until then every tier is asked for.
    bool prepared = false;
  };

  [[nodiscard]] bool needs_finding(const std::string& topic) const;
  void add_source(const std::string& topic);
  void survey(rd_kafka_t& client);
  [[nodiscard]] std::set<std::string> candidates(core::time_point now) const;
  void create_tiers(const std::string& topic, int count);

  core::blueprint_ptr plan_;
  reporter& reports_;
  topic_maker maker_;
  std::vector<std::regex> patterns_;
  std::map<std::string, source> sources_;
  std::set<std::string> found_;
  std::set<std::string> created_;  // During this `look`.
  std::map<std::string, core::time_point> forbidden_until_;
  std::atomic<bool> leaving_{false};
};

}  // namespace troupe::kafka
