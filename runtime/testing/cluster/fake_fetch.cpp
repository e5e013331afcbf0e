#include "testing/cluster/fake_fetch.hpp"

#include <algorithm>

namespace troupe::testing {
namespace {

void add_to_chunk(core::chunk_builder& builder, std::int64_t offset, const output& record) {
  builder.add(offset, record.timestamp.value().time_since_epoch().count(), detail::timestamp_type::create_time,
              record.key, record.value);
  for (const header& each : record.headers) builder.add_header(each.name, each.value);
}

}  // namespace

core::group_member::offset_answer read_offsets(const fake_cluster& cluster, core::group_member::offset_query query) {
  const auto is_pending = [&](const topic_partition& source) { return cluster.has_pending_offset(source); };
  const bool must_wait = std::ranges::any_of(query.wanted, is_pending, &core::assignment::source) ||
                         std::ranges::any_of(query.others, is_pending);
  if (must_wait) return {std::move(query.wanted), false};
  for (core::assignment& each : query.wanted) {
    const fake_cluster::log& stored = cluster.partitions.at(each.source);
    each.committed = stored.committed;
    each.metadata = stored.metadata;
    each.log = stored.id;
  }
  return {std::move(query.wanted), true};
}

fake_fetch::fake_fetch(const fake_cluster& cluster, const topic_partition& source, std::int64_t first)
    : cluster_{cluster}, source_{std::make_shared<const topic_partition>(source)}, position_{first} {}

core::records_fetched fake_fetch::next(const core::load& credit, const route_options& route, const editor& edit) {
  const std::int64_t end = std::max(position_, cluster_.stable_end(*source_));
  const std::map<std::int64_t, output>& records = cluster_.partitions.at(*source_).records;
  core::chunk_builder builder;
  auto each = records.lower_bound(std::min(std::max(position_, cluster_.partitions.at(*source_).start), end));
  const auto last = records.lower_bound(end);
  for (; each != last && builder.cost().below(credit) && !builder.full(); ++each) {
    const auto& [offset, record] = *each;
    edit ? add_to_chunk(builder, offset, edit(offset, record)) : add_to_chunk(builder, offset, record);
  }
  position_ = each == last ? end : each->first;
  has_fetched_ = true;
  return {builder.empty() ? nullptr : builder.finish(source_, &route), position_, {}, position_ == end};
}

std::optional<core::records_refetched> fetch_again(const fake_cluster& cluster, const core::refetch& request,
                                                   const core::load& credit, const route_options& route,
                                                   const fake_fetch::editor& edit) {
  const core::records_fetched found = fake_fetch{cluster, request.source, request.from}.next(credit, route, edit);
  if (found.next <= request.from) return std::nullopt;
  const std::int64_t start = cluster.partitions.at(request.source).start;
  return core::records_refetched{found.records, {request.from, found.next}, start > request.from ? start : 0};
}

}  // namespace troupe::testing
