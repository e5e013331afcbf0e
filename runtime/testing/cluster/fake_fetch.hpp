// How a member reads from the fake cluster.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "actors/group_member/group_member.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// The group's offsets, unless an open transaction may change one that `query` names.
core::group_member::offset_answer read_offsets(const fake_cluster& cluster, core::group_member::offset_query query);

/// The fetch of one partition, with `read_committed`.
class fake_fetch {
 public:
  /// Returns the record to deliver in place of the one at this offset.
  using editor = std::function<output(std::int64_t, output)>;

  fake_fetch(const fake_cluster& cluster, const topic_partition& source, std::int64_t first);

  [[nodiscard]] std::int64_t position() const { return position_; }
  /// Even a first fetch that finds nothing tells the partition that it is at the end.
  [[nodiscard]] bool has_news() const { return !has_fetched_ || position_ < cluster_.stable_end(*source_); }
  /// The next chunk. Its last record may go beyond `credit`.
  [[nodiscard]] core::records_fetched next(const core::load& credit, const route_options& route,
                                           const editor& edit = nullptr);

 private:
  const fake_cluster& cluster_;
  std::shared_ptr<const topic_partition> source_;
  std::int64_t position_;
  bool has_fetched_ = false;
};

/// The answer to a `refetch`: about as much as `credit`, and nothing if the log ends before.
std::optional<core::records_refetched> fetch_again(const fake_cluster& cluster, const core::refetch& request,
                                                   const core::load& credit, const route_options& route,
                                                   const fake_fetch::editor& edit = nullptr);

}  // namespace troupe::testing
