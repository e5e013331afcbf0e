// For the tests of quarantine.
#pragma once

#include <functional>
#include <set>

#include "actors/rig.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::test {

/// A consumer that can die inside a call, and is then started again.
struct mortal : rig {
  using rig::rig;

  /// The rest of the hand-off still comes by, and must count for nothing.
  void die() {
    dead = true;
    scheduler.clear();
  }

  /// Handles a record, unless its value is among the killers.
  void handle(const record& r) {
    if (dead) return;
    if (killers.contains(std::string{r.value()})) return die();
    handled.emplace(r.value());
  }

  /// Restarts after each death, until `done`, and returns how many there were.
  int deaths_until(const std::function<bool()>& done) {
    int deaths = 0;
    while (run_until([&] { return dead || done(); }) && dead && deaths < 50) {
      ++deaths;
      dead = false;
      crash();
    }
    CHECK(done());
    return deaths;
  }
  int deaths_to_finish() {
    return deaths_until([this] { return committed() == in().end; });
  }

  /// As if an earlier owner had committed this at offset 0.
  void inherit(const core::evidence& found) {
    in().committed = 0;
    in().metadata = core::to_metadata({0, {}, found});
  }

  core::evidence marks() { return core::from_metadata(committed(), in().metadata).state.marks; }
  bool quarantined() const { return std::ranges::any_of(read_status().partitions, &partition_snapshot::quarantined); }

  bool dead = false;
  std::set<std::string> killers;
  std::set<std::string> handled;
};

}  // namespace troupe::test
