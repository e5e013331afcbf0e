// A consumer in virtual time, some of whose keys wait.
#pragma once

#include <map>
#include <set>

#include "actors/rig.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::test {

/// What a handler has done, and which keys it puts off.
struct tenants {
  std::set<std::string> down;
  std::chrono::milliseconds wait = 1h;
  std::map<std::string, offsets> ran{};  ///< The successes, by key.
  std::size_t successes = 0;
  int refusals = 0;

  outcome operator()(const record& given) {
    const std::string key{given.key()};
    if (down.contains(key)) {
      ++refusals;
      return retry("later", wait);
    }
    ran[key].push_back(given.offset());
    ++successes;
    return done;
  }
};

/// Enough attempts for any wait.
inline constexpr retry_policy for_ever{.attempts = 1'000'000};

/// `count` keys, of which every `stride`th is "slow", from the first.
inline strings with_slow_key(int count, int stride = 20) {
  strings keys;
  for (int index = 0; index < count; ++index)
    keys.push_back(index % stride == 0 ? "slow" : "k" + std::to_string(index % 97));
  return keys;
}

/// The offsets of each key in `in`.
inline std::map<std::string, offsets> offsets_by_key(rig& app) {
  std::map<std::string, offsets> all;
  for (const auto& [offset, each] : app.in().records) all[each.key.value()].push_back(offset);
  return all;
}

/// What the group has committed for `in`.
inline core::progress stored(rig& app) { return core::from_metadata(app.committed(), app.in().metadata).state; }

/// The first partition's status.
inline partition_snapshot status_of(rig& app) { return app.read_status().partitions.at(0); }

}  // namespace troupe::test
