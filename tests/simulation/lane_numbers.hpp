// Lanes that are the same in every run of the program.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "core/mailbox/chunk.hpp"

namespace troupe::seeded {

/// Lanes are hashes that differ in each run, and their order decides ties. A seed must repeat exactly.
class lane_numbers {
 public:
  [[nodiscard]] std::shared_ptr<const core::chunk> number(const core::chunk& hashed) {
    core::chunk_builder builder;
    for (core::record_data each : hashed.records) {
      each.lane = numbers_.try_emplace(each.lane, numbers_.size()).first->second;
      builder.add_copy(each);
    }
    return builder.finish(hashed.source, nullptr);
  }

 private:
  std::map<std::uint64_t, std::uint64_t> numbers_;
};

}  // namespace troupe::seeded
