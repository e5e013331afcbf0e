// `entity_topics` on the fake cluster.
#pragma once

#include "core/entity/entity_topics.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// The cluster must outlive it.
class fake_entity_topics final : public core::entity_topics {
 public:
  explicit fake_entity_topics(fake_cluster& cluster) : cluster_{cluster} {}

  void prepare(const core::mailbox_topic& mailbox, const std::string& changelog, const std::string& model) override;
  [[nodiscard]] core::source_positions survey(const std::vector<std::string>& topics) override;
  void delete_before(const std::map<topic_partition, std::int64_t>& offsets) override;
  [[nodiscard]] core::last_change search(const topic_partition& changelog, const std::string& key,
                                         std::int64_t first) override;

 private:
  fake_cluster& cluster_;
};

}  // namespace troupe::testing
