#include "core/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>
#include <stdexcept>
#include <utility>

#include "core/formats/dead_letter.hpp"
#include "core/plan/option_checks.hpp"

namespace troupe {

struct detail::tree_access {
  static supervisor_spec& spec(supervision_tree& tree) { return tree.spec_; }
};

supervision_tree::supervision_tree(std::string name, supervision policy) : spec_{std::move(name), policy, {}} {}

supervision_tree& supervision_tree::supervisor(std::string name, supervision policy) {
  const std::shared_ptr<supervision_tree> child{new supervision_tree{std::move(name), policy}};
  add(child);
  return *child;
}

void supervision_tree::add(detail::child_spec child) {
  if (spec_.sealed) throw std::logic_error{"troupe: declare every route, sink and supervisor before the start"};
  spec_.children.push_back(std::move(child));
}

namespace core {
namespace {

constexpr std::size_t deepest_nesting = 64;
constexpr std::string_view internal_prefix = "__";  // As in __consumer_offsets.

std::function<bool(const std::string&)> matcher(const std::string& pattern, const route_options& options) {
  return [regex = std::regex{pattern, std::regex::extended}, wants_internal = pattern.starts_with(internal_prefix),
          named = options.dead_letter_topic](const std::string& topic) {
    if (topic.starts_with(internal_prefix) && !wants_internal) return false;
    if (topic == named || is_retry_topic(topic) || is_changelog_topic(topic) || !std::regex_match(topic, regex))
      return false;
    const bool own_dead_letters = named.empty() && topic.ends_with(dead_letter_suffix) &&
                                  std::regex_match(topic.substr(0, topic.size() - dead_letter_suffix.size()), regex);
    return !own_dead_letters;
  };
}

class planner {
 public:
  explicit planner(consumer_plan& plan) : plan_{plan} {}

  std::vector<std::string> draw(supervision_tree& tree) && {
    add_branch(tree, "", 1);
    if (plan_.routes.empty()) problems_.emplace_back("there is no route: call route(topic, handler) before the start");
    return std::move(problems_);
  }

 private:
  using child = branch_plan::child;

  // NOLINTNEXTLINE(misc-no-recursion): at most `deepest_nesting` deep.
  child add_branch(supervision_tree& tree, const std::string& above, std::size_t depth) {
    detail::supervisor_spec& spec = detail::tree_access::spec(tree);
    spec.sealed = true;
    const std::size_t index = plan_.branches.size();
    const std::string name = claim_name(above, spec.name);
    plan_.branches.push_back({name, spec.policy, {}});
    report("supervisor", name, mistakes_in(spec.policy));
    if (depth > deepest_nesting) {
      report("supervisor", name, {fmt::format("it is more than {} levels deep; flatten the tree", deepest_nesting)});
      return {child::kind::branch, index};
    }
    for (const detail::child_spec& each : spec.children) {
      const auto* branch = std::get_if<std::shared_ptr<supervision_tree>>(&each);
      const auto* route = std::get_if<std::shared_ptr<const detail::route_spec>>(&each);
      const child added = branch != nullptr  ? add_branch(**branch, name, depth + 1)
                          : route != nullptr ? add_route(*route, name)
                                             : add_sink(std::get<std::shared_ptr<const detail::sink_spec>>(each), name);
      plan_.branches[index].children.push_back(added);
    }
    return {child::kind::branch, index};
  }

  child add_route(const std::shared_ptr<const detail::route_spec>& spec, const std::string& above) {
    const detail::subscription& topics = spec->topics;
    const std::string own_name = topics.regex.value_or(fmt::to_string(fmt::join(topics.names, ",")));
    const std::string name = fmt::format("{}/{}", above, own_name);
    route_plan route{name, spec, {next_id()}, {next_id()}, {}, plan_.routes.size(), {spec->options.rate_limit}};
    const inbox_options& inbox = spec->options.inbox.options;
    route.scope = {plan_.group, inbox.name.empty() ? own_name : inbox.name, inbox.retention, spec->options.deadline};
    route.batch = spec->options.batch;
    route.concurrency = spec->options.concurrency;
    if (std::cmp_greater(route.batch.records, plan_.tuning.largest_batch)) {
      route.batch.records = static_cast<int>(plan_.tuning.largest_batch);
    }
    if (route.has_inbox()) route.keeper = {next_id()};
    std::vector<std::string> mistakes = mistakes_in(*spec, plan_.tuning);
    if (route.has_inbox() && !inboxes_.insert(route.scope.route).second) {
      mistakes.push_back(fmt::format("another route's inbox is named {}; rename one", route.scope.route));
    }
    for (const std::string& topic : topics.names) {
      if (!routed_.insert(topic).second) mistakes.push_back(fmt::format("{} is routed twice; keep one route", topic));
    }
    if (topics.regex && std::regex_search(*topics.regex, std::regex{R"(\\[A-Za-z])"})) {
      mistakes.emplace_back(
          R"(a POSIX extended regular expression has no \w or \d; write the characters out, as in [A-Za-z0-9_-])");
    } else if (topics.regex) {
      try {
        route.matches = matcher(*topics.regex, spec->options);
      } catch (const std::regex_error& error) {
        mistakes.push_back(fmt::format("the pattern is not a POSIX extended regular expression: {}", error.what()));
      }
    }
    report("route", name, mistakes);
    plan_.routes.push_back(std::move(route));
    return {child::kind::route, plan_.routes.size() - 1};
  }

  child add_sink(const std::shared_ptr<const detail::sink_spec>& spec, const std::string& above) {
    plan_.sinks.push_back({claim_name(above, spec->name), spec, {next_id()}});
    report("sink", plan_.sinks.back().name, mistakes_in(spec->options));
    return {child::kind::sink, plan_.sinks.size() - 1};
  }

  std::string claim_name(const std::string& above, const std::string& own) {
    std::string name = above.empty() ? own : fmt::format("{}/{}", above, own);
    if (!names_.insert(name).second) problems_.push_back(fmt::format("{} is declared twice; rename one", name));
    return name;
  }

  void report(std::string_view kind, const std::string& name, const std::vector<std::string>& mistakes) {
    for (const std::string& each : mistakes) problems_.push_back(fmt::format("{} {}: {}", kind, name, each));
  }

  actor_id next_id() { return actor_id{next_id_++}; }

  consumer_plan& plan_;
  std::vector<std::string> problems_;
  std::set<std::string> names_;
  std::set<std::string> routed_;
  std::set<std::string> inboxes_;
  std::uint64_t next_id_ = registered::first_planned_id;
};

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
  const std::optional<std::size_t> route =
      by_pattern != routes.end() && !order.partition ? by_pattern->index : route_of(order.topic);
  std::vector<std::string> mistakes = mistakes_in(order.rate);
  if (!route) mistakes.push_back(fmt::format("no route reads {:?}; name a topic that one does", order.topic));
  if (order.partition.value_or(0) < 0) mistakes.emplace_back("the partition is negative; partitions count from 0");
  if (!route || !mistakes.empty()) throw std::invalid_argument{fmt::format("troupe: {}", mistakes.front())};
  return *route;
}

const sink_plan* consumer_plan::find_sink(const detail::sink_spec* spec) const {
  const auto found = std::ranges::find(sinks, spec, [](const sink_plan& sink) { return sink.spec.get(); });
  return found == sinks.end() ? nullptr : &*found;
}

std::vector<std::string> make_plan(supervision_tree& tree, consumer_plan& plan) { return planner{plan}.draw(tree); }

std::size_t most_calls(const consumer_plan& plan) {
  std::size_t calls = plan.sinks.size();
  for (const route_plan& route : plan.routes) {
    calls += route.options().scope == scope::per_partition ? 64 : static_cast<std::size_t>(route.concurrency);
  }
  return calls;
}

}  // namespace core
}  // namespace troupe
