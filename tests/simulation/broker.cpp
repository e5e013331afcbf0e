#include "simulation/broker.hpp"

#include <algorithm>

#include "core/plan/group_topics.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

core::progress partition_log::stored() const {
  return committed ? core::from_metadata(*committed, metadata).state : core::progress{};
}

bool covers(const core::progress& state, std::int64_t offset) {
  const auto holds = [offset](core::offset_range range) { return range.begin <= offset && offset < range.end; };
  return offset < state.next || std::ranges::any_of(state.finished, holds);
}

broker::broker(world& all) : world_{all} {
  for (std::size_t route = 0; route < all.plan.routes.size(); ++route) {
    const route_shape& shape = all.plan.routes[route];
    for (int number = 0; number < shape.partitions; ++number) {
      partitions.push_back({{shape.topic, number}, fmt::format("{}[{}]", shape.topic, number), route});
    }
  }
  sources_ = partitions.size();
  for (std::size_t route = 0; route < all.plan.routes.size(); ++route) {
    const route_shape& shape = all.plan.routes[route];
    for (std::size_t tier = 1; tier <= shape.options.retry_topics.size(); ++tier) {
      const std::string topic = core::retry_topic({shape.topic, static_cast<int>(tier)}, group_name);
      partitions.push_back({{topic, 0}, topic + "[0]", route, tier});
    }
  }
}

void broker::append() {
  dice& random = world_.random;
  const scenario& plan = world_.plan;
  const std::size_t where = random.below(sources_);
  partition_log& log = partitions[where];
  if (random.one_in(10)) log.end += random.between(1, random.one_in(10) ? 100'000 : 3);

  const std::optional<int> key = random.one_in(12) ? std::nullopt : std::optional{random.between(0, plan.keys - 1)};
  const ordering lanes = plan.routes[log.route].options.ordering;
  const bool stuck = plan.stuck && plan.stuck->partition == where && plan.stuck->key == key &&
                     (lanes != ordering::none || std::ranges::none_of(log.records, &input::stuck));
  const bool kills = random.between(1, records_to_come_--) <= killers_to_come_ && !stuck;
  if (kills) --killers_to_come_;
  log.records.push_back({.offset = log.end,
                         .name = fmt::format("{}@{}", log.name, log.end),
                         .key = key,
                         .lane = lane_in(log, key),
                         .size = random.below(random.one_in(40) ? 8'000 : 100),
                         .emits = !random.one_in(3),
                         .sends = random.one_in(2),
                         .stuck = stuck,
                         .kills = kills});
  log.end += random.one_in(10) ? 2 : 1;  // As a transaction's marker would.
}

void broker::append_copy(const input& original, const output& copy, time_point postponed_at) {
  partition_log& log = partitions.at(index_of({copy.topic, 0}));
  const auto envelope = std::ranges::find(copy.headers, "troupe_retry-version", &header::name);
  log.records.push_back({.offset = log.end,
                         .name = fmt::format("{}@{}", log.name, log.end),
                         .key = original.key,
                         .lane = lane_in(log, original.key),
                         .size = original.size,
                         .emits = original.emits,
                         .sends = original.sends,
                         .stuck = false,
                         .kills = false,
                         .envelope = {envelope, copy.headers.end()},
                         .due = postponed_at + world_.plan.routes[log.route].options.retry_topics.at(log.tier - 1)});
  ++log.end;
  on_copy();
}

std::size_t broker::lane_in(const partition_log& log, std::optional<int> key) const {
  const ordering lanes = world_.plan.routes[log.route].options.ordering;
  if (lanes == ordering::key) return static_cast<std::size_t>(key.value_or(world_.plan.keys));
  return lanes == ordering::none ? log.records.size() : 0;
}

void broker::compact() {
  partition_log& log = world_.random.pick(partitions);
  const core::progress stored = log.stored();
  for (input& each : log.records) {
    if (each.compacted || covers(stored, each.offset) || world_.random.one_in(2)) continue;
    each.compacted = true;
    world_.saw(sight::compacted_unfinished);
    return world_.trace("{} is compacted away", each.name);
  }
}

std::size_t broker::index_of(const topic_partition& source) const {
  return static_cast<std::size_t>(std::ranges::find(partitions, source, &partition_log::source) - partitions.begin());
}

}  // namespace troupe::seeded
