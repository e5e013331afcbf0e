// The fake cluster and stores of one run, and what each record in them is to do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/offsets/progress.hpp"
#include "simulation/world.hpp"
#include "testing/cluster/fake_cluster.hpp"
#include "testing/cluster/fake_database.hpp"
#include "testing/cluster/fake_disk.hpp"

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
  std::string id;                  ///< For an inbox. A producer's repeat has that of an earlier record.
  bool compacted = false;          ///< Later fetches do not find it.
  const input* copy_of = nullptr;  ///< In a retry topic: the record of the route's own topic.
  time_point due{};                ///< It must not run before.

  [[nodiscard]] const input& original() const { return copy_of != nullptr ? *copy_of : *this; }
};

/// A partition that the group reads.
struct partition_log {
  topic_partition source;
  std::string name;
  std::size_t route;
  const testing::fake_cluster::log& kept;
  std::size_t tier = 0;                     ///< From 1 for a retry topic.
  std::map<std::int64_t, input> records{};  ///< Compacted ones keep their place.

  /// What the commit calls finished.
  [[nodiscard]] core::progress stored() const;
};

/// Whether `state` says that the record is parked.
bool parks(const core::progress& state, const input& record);
/// Whether it calls the record finished.
bool covers(const core::progress& state, const input& record);

class broker {
 public:
  explicit broker(world& all);

  /// Appends a random record to a random partition, at times with a gap before or after it.
  void append();
  /// A copy of `original` has been committed to a retry topic.
  void note_copy(const input& original, std::int64_t offset, const std::string& topic, time_point postponed_at);
  /// Removes a random record that is not committed yet, if it finds one.
  void compact();
  /// Makes a topic refuse writes, or take them again.
  void refuse(const std::string& topic, bool refuses);
  [[nodiscard]] std::size_t index_of(const topic_partition& source) const;
  /// How many of `partitions` the group assigns.
  [[nodiscard]] std::size_t sources() const { return sources_; }

  testing::fake_cluster cluster;
  std::vector<partition_log> partitions;         ///< Those of retry topics come last.
  std::deque<testing::fake_database> databases;  ///< By route.
  testing::fake_disk shared_store;
  /// By seat: what its last process has flushed of its changelogs' caches.
  std::map<int, std::map<topic_partition, testing::fake_disk::contents>> disks;
  /// Tells the members that there may be more to fetch.
  std::function<void()> on_news;

 private:
  void add_topic(const std::string& topic, int count, std::size_t route, std::size_t tier);
  [[nodiscard]] std::size_t lane_in(const partition_log& log, std::optional<int> key) const;

  world& world_;
  std::size_t sources_ = 0;
  int records_to_come_ = world_.plan.records;
  int killers_to_come_ = world_.plan.killers;
};

}  // namespace troupe::seeded
