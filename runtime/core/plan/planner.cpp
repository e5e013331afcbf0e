// Turns the user's declarations into a plan.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <stdexcept>
#include <utility>

#include "core/formats/dead_letter.hpp"
#include "core/plan/option_checks.hpp"
#include "core/plan/plan.hpp"
#include "core/state/open_states.hpp"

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

void detail::entity_spec::add(source_spec source) {
  const std::lock_guard lock{mutex};
  if (sealed) throw std::logic_error{"troupe: declare every source before the start"};
  sources.push_back(std::move(source));
}

namespace core {
namespace {

constexpr std::size_t deepest_nesting = 64;
constexpr std::string_view internal_prefix = "__";  // As in __consumer_offsets.

std::function<bool(const std::string&)> matcher(const std::string& pattern, const route_options& options) {
  return [regex = std::regex{pattern, std::regex::extended}, wants_internal = pattern.starts_with(internal_prefix),
          named = options.dead_letter_topic](const std::string& topic) {
    if (topic.starts_with(internal_prefix) && !wants_internal) return false;
    if (is_retry_topic(topic) || is_changelog_topic(topic) || is_of_mailbox(topic) || is_control_topic(topic))
      return false;
    if (topic == named || !std::regex_match(topic, regex)) return false;
    const bool own_dead_letters = named.empty() && topic.ends_with(dead_letter_suffix) &&
                                  std::regex_match(topic.substr(0, topic.size() - dead_letter_suffix.size()), regex);
    return !own_dead_letters;
  };
}

// The sources that read one topic, which share a route. Its state is only its progress, so that offsets which were
// rewound or have expired cannot deliver a record twice.
struct shared_source {
  std::size_t branch;
  state_backend state;
  std::vector<std::function<void(const record&, context&)>> forwarders{};
  std::vector<route_options> options{};

  [[nodiscard]] std::shared_ptr<const detail::route_spec> as_route(const std::string& topic) const {
    const auto forward = [all = forwarders](const record& given, context& ctx) {
      for (const auto& each : all) each(given, ctx);
    };
    using handler = detail::source<std::remove_const_t<decltype(forward)>, detail::handle_member>;
    using adapter = detail::handler_adapter<detail::call_kind::single, handler, detail::as_records>;
    detail::route_spec route{topic, detail::adapt<adapter>(handler::to_spawner(forward), detail::as_records{}),
                             options.empty() ? route_options{} : options.front(), false, detail::call_kind::single};
    route.options.state = state;
    return std::make_shared<const detail::route_spec>(std::move(route));
  }
};

class planner {
 public:
  explicit planner(consumer_plan& plan) : plan_{plan} {}

  std::vector<std::string> draw(supervision_tree& tree) && {
    plan_.states = std::make_shared<open_states>();
    add_branch(tree, "", 1);
    for (const auto& [topic, source] : sources_) add_source(topic, source);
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
    const auto keep = [&](child added) { plan_.branches[index].children.push_back(added); };
    for (const detail::child_spec& each : spec.children) {
      if (const auto* branch = std::get_if<std::shared_ptr<supervision_tree>>(&each)) {
        keep(add_branch(**branch, name, depth + 1));
        continue;
      }
      std::visit(
          overloaded{[&](const std::shared_ptr<const detail::route_spec>& route) { keep(add_route(route, name)); },
                     [&](const std::shared_ptr<const detail::sink_spec>& sink) { keep(add_sink(sink, name)); },
                     [&](const std::shared_ptr<detail::entity_spec>& type) { keep(add_entity(type, index)); },
                     [&](const std::shared_ptr<const detail::table_spec>& table) { add_table(table); },
                     [](const std::shared_ptr<supervision_tree>& /*added*/) {}},
          each);
    }
    return {child::kind::branch, index};
  }

  child add_route(const std::shared_ptr<const detail::route_spec>& spec, const std::string& above,
                  const std::shared_ptr<const entity_plan>& entity = nullptr) {
    const detail::subscription& topics = spec->topics;
    const std::string own_name =
        entity ? entity->spec->name + "-mailbox" : topics.regex.value_or(fmt::to_string(fmt::join(topics.names, ",")));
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
    route.entity = entity;
    if (entity || spec->options.expire_after.count() > 0) route.timer_keeper = {next_id()};
    std::vector<std::string> mistakes = mistakes_in(*spec, plan_.tuning);
    if (!entity && spec->options.mailbox_partitions != route_options{}.mailbox_partitions) {
      mistakes.emplace_back("mailbox_partitions is set, but only entities have a mailbox; leave it out");
    }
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

  child add_entity(const std::shared_ptr<detail::entity_spec>& spec, std::size_t branch) {
    if (const std::lock_guard lock{spec->mutex}; true) spec->sealed = true;
    std::vector<std::string> mistakes = mistakes_in(*spec);
    for (const route_plan& other : plan_.routes) {
      if (!other.entity || other.entity->spec->type != spec->type) continue;
      mistakes.push_back(fmt::format("its class is that of {} too, so a tell could mean either; derive another class",
                                     other.entity->spec->name));
    }
    for (std::size_t index = 0; index < spec->messages.size(); ++index) {
      const std::type_index type = spec->message_types[index];
      if (message_types_.try_emplace(spec->messages[index], type).first->second == type) continue;
      mistakes.push_back(fmt::format("two types of message are named {}; rename one, or set troupe::message_name",
                                     spec->messages[index]));
    }
    report("entity", spec->name, mistakes);
    entity_plan entity{
        spec, {mailbox_name(spec->name, plan_.own_topics.alias()), spec->options.mailbox_partitions}, {}};
    for (const detail::source_spec& source : spec->sources) {
      for (const std::string& topic : source.topics) {
        if (std::ranges::count(entity.sources, topic) == 0) entity.sources.push_back(topic);
        shared_source& shared = sources_.try_emplace(topic, shared_source{branch, spec->options.state}).first->second;
        shared.forwarders.push_back(source.forward);
        if (source.options) shared.options.push_back(*source.options);
      }
    }
    const detail::route_spec route{entity.mailbox.name, spec->build, spec->options, false, detail::call_kind::single};
    return add_route(std::make_shared<const detail::route_spec>(route), plan_.branches[branch].name,
                     std::make_shared<const entity_plan>(std::move(entity)));
  }

  void add_source(const std::string& topic, const shared_source& source) {
    std::vector<std::string> mistakes;
    if (!source.options.empty()) mistakes = mistakes_in_source(source.options.front());
    if (source.options.size() > 1) mistakes.emplace_back("one route serves every from() of it; give only one options");
    report("source", topic, mistakes);
    if (routed_.contains(topic)) return report("source", topic, {"it has a route too; keep either that or the from()"});
    if (!plan_.tuning.transactions) return;  // Its entities have reported that.
    const child added = add_route(source.as_route(topic), plan_.branches[source.branch].name);
    plan_.routes.back().is_source = true;
    plan_.branches[source.branch].children.push_back(added);
  }

  void add_table(const std::shared_ptr<const detail::table_spec>& spec) {
    std::vector<std::string> mistakes = mistakes_in(*spec);
    if (!tables_.insert(spec->topic).second) mistakes.emplace_back("it is declared twice; pass the first one on");
    report("table", spec->topic, mistakes);
    plan_.tables.push_back(spec);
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
  std::set<std::string> tables_;
  std::map<std::string, shared_source> sources_;
  std::map<std::string_view, std::type_index> message_types_;  // A reply finds its `on` by the name alone.
  std::uint64_t next_id_ = registered::first_planned_id;
};

}  // namespace

std::vector<std::string> make_plan(supervision_tree& tree, consumer_plan& plan) { return planner{plan}.draw(tree); }

}  // namespace core
}  // namespace troupe
