// Changelogs on the broker in memory.
#pragma once

#include "core/state/changelog.hpp"
#include "testing/memory_broker.hpp"

namespace troupe::testing {

/// It reads whatever the broker has: the harness writes only what commits.
class memory_changelogs final : public core::changelog_reader {
 public:
  explicit memory_changelogs(memory_broker& broker) : broker_{broker} {}

  extent prepare(const topic_partition& changelog, const std::string& model, const std::stop_token& stop) override;
  void read(const topic_partition& changelog, core::offset_range range, const receiver& take,
            const std::stop_token& stop) override;

 private:
  memory_broker& broker_;
};

}  // namespace troupe::testing
