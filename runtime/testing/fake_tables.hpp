// Follows a consumer's tables on the fake cluster.
#pragma once

#include <cstdint>
#include <map>

#include "core/plan/plan.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// A topic that is missing is an empty table.
class fake_tables {
 public:
  /// Gives each table all that is new in its topic.
  void follow(const core::consumer_plan& plan, const fake_cluster& cluster, core::time_point now);

 private:
  std::map<topic_partition, std::int64_t> positions_;
};

}  // namespace troupe::testing
