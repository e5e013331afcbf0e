// Where actors pin their snapshots.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <troupe/snapshot.hpp>
#include <utility>

#include "core/ports.hpp"

namespace troupe::observe {

/// The latest that each actor published. Any thread may use it.
class board {
 public:
  void pin(core::partition_published news);
  void pin(const core::supervisor_published& news);
  void pin(route_snapshot news);

  [[nodiscard]] snapshot read() const;

 private:
  mutable std::mutex mutex_;
  std::map<topic_partition, std::pair<core::partition_address, partition_snapshot>> partitions_;
  std::map<std::string, supervisor_snapshot> supervisors_;
  std::map<std::string, route_snapshot> routes_;
};

}  // namespace troupe::observe
