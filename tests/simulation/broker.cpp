#include "simulation/broker.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/mailbox/chunk.hpp"
#include "core/plan/group_topics.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

core::progress partition_log::stored() const {
  return kept.committed ? core::from_metadata(*kept.committed, kept.metadata).state : core::progress{};
}

namespace {

bool is_within(std::int64_t next, std::span<const core::offset_range> ranges, std::int64_t offset) {
  const auto holds = [offset](core::offset_range range) { return range.begin <= offset && offset < range.end; };
  return offset < next || std::ranges::any_of(ranges, holds);
}

}  // namespace

bool parks(const core::progress& state, const input& record) {
  if (!state.parked) return false;
  const std::string key = record.key ? std::to_string(*record.key) : "";
  const std::array ids = state.parked->source == core::lane_source::lane_key
                             ? std::array{core::lane_hash(lane_name(key, false)), core::lane_hash(lane_name(key, true))}
                             : std::array{record.key ? core::lane_hash(key) : 0, UINT64_MAX};
  return std::ranges::any_of(state.parked->lanes, [&](const core::parked_lane& each) {
    return std::ranges::count(ids, each.id) > 0 && each.from <= record.offset && record.offset < each.end;
  });
}

bool covers(const core::progress& state, const input& record) {
  if (is_within(state.next, state.finished, record.offset)) return true;
  return state.parked && is_within(state.parked->next, state.parked->passed, record.offset) && !parks(state, record);
}

broker::broker(world& all) : cluster{[&all] { return all.time_of_day(); }}, world_{all} {
  const std::vector<route_shape>& routes = all.plan.routes;
  for (std::size_t route = 0; route < routes.size(); ++route) {
    add_topic(routes[route].topic, routes[route].partitions, route, 0);
    databases.emplace_back().clock = [&all] { return all.time_of_day(); };
  }
  sources_ = partitions.size();
  for (const partition_log& each : partitions) {
    if (all.plan.resets_to_latest) cluster.commit({each.source, 0});
  }
  for (std::size_t route = 0; route < routes.size(); ++route) {
    for (std::size_t tier = 1; tier <= routes[route].options.retry_topics.size(); ++tier) {
      add_topic(core::retry_topic({routes[route].topic, static_cast<int>(tier)}, group_name), 1, route, tier);
    }
  }
  refuse(routes.front().output_topic(), false);
}

void broker::append() {
  dice& random = world_.random;
  const scenario& plan = world_.plan;
  const std::size_t where = random.below(sources_);
  partition_log& log = partitions[where];
  const route_shape& route = plan.routes[log.route];
  std::int64_t& end = cluster.partitions.at(log.source).end;
  if (random.one_in(10)) end += random.between(1, random.one_in(10) ? 100'000 : 3);

  const std::optional<int> key = random.one_in(12) ? std::nullopt : std::optional{random.between(0, plan.keys - 1)};
  const auto is_stuck = [](const auto& entry) { return entry.second.stuck; };
  const bool stuck = plan.stuck && plan.stuck->partition == where && plan.stuck->key == key &&
                     (route.options.ordering != ordering::none || std::ranges::none_of(log.records, is_stuck));
  const bool kills = random.between(1, records_to_come_--) <= killers_to_come_ && !stuck;
  if (kills) --killers_to_come_;
  const std::string name = fmt::format("{}@{}", log.name, end);
  input next{.offset = end,
             .name = name,
             .key = key,
             .lane = lane_in(log, key),
             .size = random.below(random.one_in(40) ? 8'000 : 100),
             .emits = !random.one_in(3),
             .sends = route.keeps != storage::inbox && random.one_in(2),
             .stuck = stuck,
             .kills = kills,
             .id = name};
  if (route.keeps == storage::inbox && !log.records.empty() && !stuck && !kills && random.one_in(6)) {
    const input& repeated =
        std::next(log.records.begin(), random.between(0, static_cast<int>(log.records.size()) - 1))->second;
    if (!repeated.stuck && !repeated.kills) next.id = repeated.id;
  }
  cluster.append(
      {.topic = log.source.topic,
       .key = key ? std::optional{std::to_string(*key)} : std::nullopt,
       .value = std::string(next.size, 'x'),
       .headers = route.keeps == storage::inbox ? std::vector<header>{{"message-id", next.id}} : std::vector<header>{},
       .partition = log.source.partition});
  log.records.emplace(next.offset, std::move(next));
  if (random.one_in(10)) ++end;  // As a transaction's marker would.
}

void broker::note_copy(const input& original, std::int64_t offset, const std::string& topic, time_point postponed_at) {
  partition_log& log = partitions.at(index_of({topic, 0}));
  input copy = original;
  copy.offset = offset;
  copy.name = fmt::format("{}@{}", log.name, offset);
  copy.lane = lane_in(log, original.key);
  copy.stuck = copy.kills = copy.compacted = false;
  copy.copy_of = &original.original();
  copy.due = postponed_at + world_.plan.routes[log.route].options.retry_topics.at(log.tier - 1);
  log.records.emplace(offset, std::move(copy));
}

void broker::compact() {
  partition_log& log = world_.random.pick(partitions);
  const core::progress stored = log.stored();
  for (auto& [offset, each] : log.records) {
    if (each.compacted || covers(stored, each) || world_.random.one_in(2)) continue;
    each.compacted = true;
    cluster.partitions.at(log.source).records.erase(offset);
    world_.saw(sight::compacted_unfinished);
    return world_.trace("{} is compacted away", each.name);
  }
}

void broker::refuse(const std::string& topic, bool refuses) {
  const bool is_stuck = world_.obstacles_stand && world_.plan.first_output_topic_stuck &&
                        topic == world_.plan.routes.front().output_topic();
  if (refuses || is_stuck) {
    cluster.refused_topics.insert(topic);
  } else {
    cluster.refused_topics.erase(topic);
  }
}

std::size_t broker::index_of(const topic_partition& source) const {
  return static_cast<std::size_t>(std::ranges::find(partitions, source, &partition_log::source) - partitions.begin());
}

void broker::add_topic(const std::string& topic, int count, std::size_t route, std::size_t tier) {
  cluster.create_topic(topic, count);
  for (int number = 0; number < count; ++number) {
    const topic_partition source{topic, number};
    partitions.push_back({source, fmt::format("{}[{}]", topic, number), route, cluster.partitions.at(source), tier});
  }
}

std::size_t broker::lane_in(const partition_log& log, std::optional<int> key) const {
  const ordering lanes = world_.plan.routes[log.route].options.ordering;
  if (lanes == ordering::key) return static_cast<std::size_t>(key.value_or(world_.plan.keys));
  return lanes == ordering::none ? log.records.size() : 0;
}

}  // namespace troupe::seeded
