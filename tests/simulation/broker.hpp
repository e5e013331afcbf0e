// The partitions that the group reads, and what it has committed for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/offsets/progress.hpp"
#include "simulation/world.hpp"

namespace troupe::seeded {

/// A record, and what its handler does with it.
struct input {
  std::int64_t offset;
  std::string name;                ///< Such as `a[0]@17`.
  std::optional<int> key;          ///< Nothing for a null key.
  std::size_t lane;                ///< By the route's ordering.
  std::size_t size;                ///< Of its value.
  bool emits;                      ///< To the route's output topic.
  bool sends;                      ///< To the sink.
  bool stuck;                      ///< It has the scenario's stuck key.
  bool kills;                      ///< Its handler ends the process.
  bool compacted = false;          ///< Later fetches do not find it.
  std::vector<header> envelope{};  ///< What Troupe added, if it is a copy in a retry topic.
  time_point due{};                ///< It must not run before.
};

struct partition_log {
  topic_partition source;
  std::string name;
  std::size_t route;
  std::size_t tier = 0;         ///< From 1 for a retry topic.
  std::deque<input> records{};  ///< Compacted ones keep their place.
  std::int64_t end = 0;
  std::optional<std::int64_t> committed{};
  std::string metadata{};

  /// What the commit calls finished.
  [[nodiscard]] core::progress stored() const;
};

/// Whether `state` calls the record at `offset` finished.
bool covers(const core::progress& state, std::int64_t offset);

class broker {
 public:
  explicit broker(world& all);

  /// Appends a random record to a random partition, at times with a gap before or after it.
  void append();
  /// Appends a copy of `original` to a retry topic.
  void append_copy(const input& original, const output& copy, time_point postponed_at);
  /// Removes a random record that is not committed yet, if it finds one.
  void compact();
  [[nodiscard]] std::size_t index_of(const topic_partition& source) const;

  std::vector<partition_log> partitions;  ///< Those of retry topics come last.
  std::function<void()> on_copy;

 private:
  [[nodiscard]] std::size_t lane_in(const partition_log& log, std::optional<int> key) const;

  world& world_;
  std::size_t sources_ = 0;
  int records_to_come_ = world_.plan.records;
  int killers_to_come_ = world_.plan.killers;
};

}  // namespace troupe::seeded
