// What all members of one history of entities share.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/plan/tuning.hpp"
#include "simulation/dice.hpp"
#include "simulation/entities/history.hpp"
#include "testing/cluster/fake_cluster.hpp"
#include "testing/virtual_scheduler.hpp"

namespace troupe::seeded::entities {

class stage {
 public:
  stage(const run_request& asked, counts& seen) : random{asked.seed}, seen_{seen}, tracing_{asked.tracing} {}

  [[nodiscard]] timestamp time_of_day() const {
    return std::chrono::floor<milliseconds>(testing::virtual_scheduler::wall_time_at(now));
  }
  /// For what happens outside every process.
  void after(core::duration wait, std::function<void()> action) { agenda.emplace(now + wait, std::move(action)); }
  /// Whether a fault happens now, as it does once in `odds` chances while the storm lasts.
  bool strikes(std::size_t odds) { return stormy && random.one_in(odds); }
  void saw(std::string_view situation) { ++seen_.at(situation); }

  /// Keeps the first violation.
  void fail(std::string_view promise, std::string what) {
    if (!broken) broken = {promise, std::move(what)};
  }
  void trace(const std::string& line) const {
    if (tracing_) fmt::print("{:7} ms  {}\n", (now - beginning) / 1ms, line);
  }

  static constexpr core::time_point beginning{1h};

  dice random;
  core::time_point now = beginning;
  std::multimap<core::time_point, std::function<void()>> agenda;
  testing::fake_cluster cluster{[this] { return time_of_day(); }};
  std::map<topic_partition, std::uint64_t> owners;  ///< The session that the group has given each partition to.
  std::uint64_t sessions = 0;
  core::tuning tuning;
  route_options options;  ///< Of both types of entity, without their state.
  bool stormy = true;
  std::optional<violation> broken;

 private:
  counts& seen_;
  bool tracing_;
};

}  // namespace troupe::seeded::entities
