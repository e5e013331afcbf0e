// How a test reaches a route's state from outside.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/plan/plan.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// One named value of one lane, in its route's changelog.
class changelog_entry {
 public:
  /// As the harness takes it.
  struct address {
    std::string topic;
    std::string lane;
    std::string name;
    std::optional<std::int32_t> partition;
  };

  /// Throws `std::invalid_argument` unless a route reads that partition, with state in a changelog.
  changelog_entry(fake_cluster& cluster, const core::consumer_plan& plan, const address& where);

  /// Also gives the group an offset, without which a consumer does not trust a changelog.
  void write(std::string value);
  [[nodiscard]] std::optional<std::string> read() const;

 private:
  fake_cluster& cluster_;
  topic_partition source_;
  topic_partition changelog_;
  std::string key_;
};

}  // namespace troupe::testing
