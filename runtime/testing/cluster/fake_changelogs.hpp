// Changelogs on the fake cluster.
#pragma once

#include "core/state/changelog.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// It cannot wait for an open transaction, so it throws, as a read from Kafka does after a while.
class fake_changelogs final : public core::changelog_reader {
 public:
  explicit fake_changelogs(fake_cluster& cluster) : cluster_{cluster} {}

  extent prepare(const topic_partition& changelog, const std::string& model, const std::stop_token& stop) override;
  void read(const topic_partition& changelog, core::offset_range range, const receiver& take,
            const std::stop_token& stop) override;

 private:
  fake_cluster& cluster_;
};

}  // namespace troupe::testing
