// Keeps a consumer subscribed to its routes' topics and to the retry topics that exist.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kafka/retry_scout.hpp"

namespace troupe::kafka {

/// Only the poller's thread uses it, except as noted.
class subscriber {
 public:
  using retry_topics = std::set<std::string>;

  subscriber(const core::blueprint_ptr& plan, const properties& settings, const properties& producer_settings,
             reporter& reports);

  /// A new client is about to join. It subscribes only after a search, since a later change would cost a rebalance.
  void restart();
  void note_assignment() { was_assigned_ = true; }

  [[nodiscard]] bool should_search(core::time_point now) const { return now >= next_search_; }
  /// A search for retry topics. It blocks, so run it on another thread, and pass its result to `subscribe` or
  /// `put_off`.
  [[nodiscard]] std::function<retry_topics()> begin_search(rd_kafka_t& client, std::vector<topic_partition> assigned);
  /// Does nothing if the subscription is the same.
  [[nodiscard]] rd_kafka_resp_err_t subscribe(rd_kafka_t& client, retry_topics found, core::time_point now);
  void put_off(core::time_point now);
  /// Makes a search end soon, from any thread.
  void give_up() { scout_.give_up(); }

 private:
  core::blueprint_ptr plan_;
  retry_scout scout_;
  bool is_static_and_classic_;
  bool was_assigned_ = false;
  core::time_point next_search_{};
  std::optional<retry_topics> subscribed_with_;
};

}  // namespace troupe::kafka
