#include "simulation/seeded/broker.hpp"

#include <algorithm>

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
}

void broker::append() {
  dice& random = world_.random;
  const scenario& plan = world_.plan;
  const std::size_t where = random.below(partitions.size());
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
                         .lane = lanes == ordering::key    ? static_cast<std::size_t>(key.value_or(plan.keys))
                                 : lanes == ordering::none ? log.records.size()
                                                           : 0,
                         .size = random.below(random.one_in(40) ? 8'000 : 100),
                         .emits = !random.one_in(3),
                         .sends = random.one_in(2),
                         .stuck = stuck,
                         .kills = kills});
  log.end += random.one_in(10) ? 2 : 1;  // As a transaction's marker would.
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
