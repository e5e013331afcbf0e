#include "core/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "core/formats/dead_letter.hpp"
#include "core/plan/option_checks.hpp"

namespace troupe::core {
namespace {

std::optional<std::size_t> direct_route(const std::vector<route_plan>& routes, const std::string& topic) {
  auto found = std::ranges::find_if(
      routes, [&](const route_plan& route) { return std::ranges::count(route.spec->topics.names, topic) > 0; });
  if (found == routes.end()) {
    found =
        std::ranges::find_if(routes, [&](const route_plan& route) { return route.matches && route.matches(topic); });
  }
  if (found == routes.end()) return std::nullopt;
  return found->index;
}

}  // namespace

std::optional<std::size_t> consumer_plan::route_of(const std::string& topic) const {
  const std::optional<retry_tier> tier = tier_of(topic);
  return direct_route(routes, tier ? tier->source : topic);
}

std::optional<retry_tier> consumer_plan::tier_of(const std::string& topic) const {
  std::optional<retry_tier> tier = own_topics.tier_of(topic);
  return tier && !direct_route(routes, topic) && direct_route(routes, tier->source) ? tier : std::nullopt;
}

std::optional<topic_partition> consumer_plan::shares_with(const topic_partition& copies) const {
  const std::optional<retry_tier> tier = tier_of(copies.topic);
  if (!tier || !routes[*route_of(tier->source)].is_bound_to_partitions()) return std::nullopt;
  return topic_partition{tier->source, copies.partition};
}

std::optional<std::string> consumer_plan::model_of(const std::string& topic) const {
  if (const std::optional<retry_tier> tier = tier_of(topic)) return tier->source;
  for (const route_plan& route : routes) {
    const std::vector<std::string>& names = route.spec->topics.names;
    if (route.options().dead_letter_topic == topic) return names.empty() ? "" : names.front();
  }
  const std::optional<std::string> source = topic.ends_with(dead_letter_suffix)
                                                ? topic.substr(0, topic.size() - dead_letter_suffix.size())
                                                : own_topics.source_of_changelog(topic);
  return source && direct_route(routes, *source) ? source : std::nullopt;
}

std::size_t consumer_plan::route_for(const detail::route_command& order) const {
  const auto by_pattern =
      std::ranges::find_if(routes, [&](const route_plan& route) { return route.spec->topics.regex == order.topic; });
  std::optional<std::size_t> route =
      by_pattern != routes.end() && !order.partition ? by_pattern->index : route_of(order.topic);
  if (const route_plan* named = find_entity(order.topic); named != nullptr && !route && !order.partition) {
    route = named->index;
  }
  std::vector<std::string> mistakes = mistakes_in(order.rate);
  if (!route) mistakes.push_back(fmt::format("no route reads {:?}; name a topic that one does", order.topic));
  if (order.partition.value_or(0) < 0) mistakes.emplace_back("the partition is negative; partitions count from 0");
  if (!route || !mistakes.empty()) throw std::invalid_argument{fmt::format("troupe: {}", mistakes.front())};
  return *route;
}

const route_plan* consumer_plan::find_entity(std::string_view name) const {
  const auto found = std::ranges::find_if(
      routes, [&](const route_plan& route) { return route.entity && route.entity->spec->name == name; });
  return found == routes.end() ? nullptr : &*found;
}

const mailbox_topic* consumer_plan::find_mailbox(std::string_view topic) const {
  const auto found = std::ranges::find_if(
      routes, [&](const route_plan& route) { return route.entity && route.entity->mailbox.name == topic; });
  return found == routes.end() ? nullptr : &found->entity->mailbox;
}

bool consumer_plan::reads(const topic_partition& source) const {
  const mailbox_topic* mailbox = find_mailbox(source.topic);
  return mailbox != nullptr ? source.partition < mailbox->partitions : route_of(source.topic).has_value();
}

bool consumer_plan::has_timers() const {
  return std::ranges::any_of(routes, [](const route_plan& route) { return static_cast<bool>(route.timer_keeper); });
}

const sink_plan* consumer_plan::find_sink(const detail::sink_spec* spec) const {
  const auto found = std::ranges::find(sinks, spec, [](const sink_plan& sink) { return sink.spec.get(); });
  return found == sinks.end() ? nullptr : &*found;
}

std::size_t most_calls(const consumer_plan& plan) {
  std::size_t calls = plan.sinks.size();
  for (const route_plan& route : plan.routes) {
    calls += route.options().scope == scope::per_partition ? 64 : static_cast<std::size_t>(route.concurrency);
  }
  return calls;
}

}  // namespace troupe::core
