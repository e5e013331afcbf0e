// State stores in memory, of either home.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <troupe/state.hpp>

#include "testing/cluster/store_faults.hpp"

namespace troupe::testing {

/// As the state's home it fences a partition's earlier store; as a changelog's cache it
/// refuses to open a second.
class fake_disk : private detail::pinned {
 public:
  /// One partition's state.
  struct contents {
    std::map<std::string, std::string, std::less<>> values;
    std::string checkpoint;
    int owner = 0;  ///< Counts the stores that have opened it.
  };

  /// `hook` is for the stores that this backend opens, beside `on_call`.
  [[nodiscard]] state_backend backend(state_home home, const store_hook& hook = nullptr);
  /// A changelog's cache on an empty disk, which goes when it does.
  [[nodiscard]] static std::unique_ptr<state_store> open_alone(const topic_partition& source);

  std::map<topic_partition, contents> partitions;
  store_hook on_call;
  /// Sees each write that takes effect.
  std::function<void(std::span<const state_change>)> on_write;

 private:
  class store;

  struct guard {
    std::mutex mutex;  // For a real consumer, whose threads share the disk.
    std::set<topic_partition> caches_in_use;
  };

  std::shared_ptr<guard> guard_ = std::make_shared<guard>();  // A store may be closed after the disk has gone.
};

}  // namespace troupe::testing
