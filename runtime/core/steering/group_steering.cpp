#include "core/steering/group_steering.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/steering/summarize.hpp"

namespace troupe::core {
namespace {

// By then, every live member has posted a summary.
constexpr auto time_to_hear_all = std::chrono::milliseconds{summary_interval} * 3 / 2;
// A member that has died stays on the page this long.
constexpr std::chrono::minutes silent_member_shown{1};
// A dispatcher is not troubled with less of a change in its share.
constexpr double least_share_change = 0.01;
// A share of 0 would mean no limit.
constexpr double least_part_of_limit = 0.001;

std::string order_origin(const group_order& order) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(order.at.time_since_epoch()).count();
  return fmt::format("{} at {:%FT%TZ}", order.by, fmt::gmtime(static_cast<std::time_t>(seconds)));
}

}  // namespace

group_steering::group_steering(plan_ptr plan, member_summary identity, own_status status)
    : plan_{std::move(plan)},
      identity_{std::move(identity)},
      status_{std::move(status)},
      topic_{control_topic_name(plan_->own_topics.alias())} {
  for (const route_plan& route : plan_->routes) {
    const rate_limit& declared = route.options().group_rate_limit;
    routes_.push_back({declared, {declared}, {declared}});
  }
}

void group_steering::note_missing(bool can_be_created) {
  can_be_created_ = can_be_created;
  if (access_ == control_access::missing) return;
  if (!standing_.empty()) warn("it was deleted, so its pauses and limits are lifted");
  set_access(control_access::missing, "");
  log_ = {};
  out_until_.reset();
  apply_orders();
}

void group_steering::note_unavailable(std::string why) {
  if (access_ == control_access::unavailable) return;
  // Most such consumers were never meant to be steered.
  const bool matters = log_.next_order() > 0 || has_limits();
  pending_.lines.push_back({matters ? log_level::warning : log_level::info,
                            fmt::format("{}: {}. Until then no order to the group reaches this member", topic_, why)});
  set_access(control_access::unavailable, std::move(why));
  apply_orders();
}

void group_steering::begin_reading() {
  set_access(control_access::reading, access_ == control_access::unavailable ? "" : problem_);
  next_log_.emplace();
}

void group_steering::set_access(control_access next, std::string problem) {
  access_ = next;
  problem_ = std::move(problem);
  next_log_.reset();
  following_since_ = never;
  next_stock_ = {};
}

void group_steering::take(const control_record& record, time_point now) {
  const control_log::applied found = (next_log_ ? *next_log_ : log_).apply(record, now);
  if (!found.problem.empty()) note_damage(found.problem);
  if (next_log_) return;
  if (record.partition != orders_partition) {
    if (record.key == summary_key(identity_.id)) problem_.clear();
    return;
  }
  if (found.order) follow(*found.order, now);
  apply_orders();
}

void group_steering::follow(const group_order& order, time_point now) {
  using kind = group_order::kind;
  const bool only_renews = order.what == kind::leave && out_until_;
  const route_plan* route = order.route.empty() ? nullptr : route_named_by(order, *plan_);
  if (order.what == kind::leave) out_until_ = now + order.lasts;
  if (order.what == kind::join) out_until_.reset();
  if (route != nullptr && order.what == kind::resume && !order.partition) ++routes_[route->index].wanted.resumes;
  if (only_renews) return;
  const char* caveat = route == nullptr && !order.route.empty() ? "; this member has no such route" : "";
  warn(fmt::format("an order from {}: {}{}", order.by, describe(order), caveat));
}

void group_steering::finish_reading(time_point now, wall_time wall) {
  if (!next_log_) return;
  log_ = std::move(*next_log_);
  set_access(control_access::following, problem_);
  following_since_ = now;
  obeyed_ = 0;  // The topic may be a new one.
  out_until_.reset();
  // Only here is the writer's clock trusted. If it is wrong, the group waits a little longer or refuses the rewind.
  if (const std::optional<group_order> leave = log_.leave()) {
    const auto age = std::chrono::floor<std::chrono::milliseconds>(wall) - leave->at;
    if (age < leave->lasts) out_until_ = now + std::min(leave->lasts, leave->lasts - age);
  }
  apply_orders();
  for (const standing_order& each : standing_) {
    warn(fmt::format("an order from {} is in force: {}", order_origin(each.order), describe(each.order)));
  }
}

void group_steering::note_problem(std::string text) {
  warn(text, "trouble with the control topic");
  problem_ = std::move(text);
}

void group_steering::note_damage(const std::string& text) {
  ++ignored_;
  warn(text, "ignored control records");
}

void group_steering::note_partitions(const std::map<std::string, std::int32_t>& counts) {
  for (const auto& [topic, count] : counts) {
    if (plan_->route_of(topic) && !plan_->tier_of(topic)) partition_counts_[topic] = count;
  }
}

void group_steering::apply_orders() {
  standing_ = log_.standing([this](const group_order& order) {
    const route_plan* route = route_named_by(order, *plan_);
    return route != nullptr ? route->name : std::string{};
  });
  ++revision_;
  for (const route_plan& route : plan_->routes) {
    route_state& own = routes_[route.index];
    own.limit = route.options().group_rate_limit;
    own.wanted = {.share = own.wanted.share, .resumes = own.wanted.resumes, .revision = revision_};
    for (const auto& [order, name] : standing_) {
      if (name != route.name) continue;
      if (order.what == group_order::kind::limit) {
        own.limit = order.rate;
      } else if (order.partition) {
        own.wanted.paused_partitions.insert({order.route, *order.partition});
      } else {
        own.wanted.paused = true;
      }
    }
  }
  unconfirmed_ = log_.next_order();
  // With nothing to obey, the start need not wait for the dispatchers.
  has_started_ = has_started_ || (standing_.empty() && !has_limits());
}

group_steering::effects group_steering::advance(time_point now) {
  confirm_orders();
  if (out_until_ && now >= *out_until_) {
    out_until_.reset();
    warn("the order to leave has run out, so this member joins its group again");
  }
  if (const bool may_join = has_started_ && !out_until_; may_join != may_join_) {
    pending_.may_join = may_join_ = may_join;
    next_stock_ = {};
  }
  const bool takes_stock = now >= next_stock_;
  if (takes_stock) take_stock(now);
  send_controls(now);
  if (takes_stock) pending_.view = view(now);
  return std::exchange(pending_, {});
}

void group_steering::confirm_orders() {
  if (!unconfirmed_) return;
  std::map<std::string, route_usage> usage = status_.usage();
  const auto obeys = [&](const route_plan& route) { return usage[route.name].revision == revision_; };
  if (!std::ranges::all_of(plan_->routes, obeys)) return;
  obeyed_ = *std::exchange(unconfirmed_, std::nullopt);
  has_started_ = true;
  next_stock_ = {};
}

void group_steering::take_stock(time_point now) {
  next_stock_ = now + summary_interval;
  log_.forget_members(now - silent_member_shown);
  if (access_ != control_access::following && !has_limits()) return;
  const snapshot own = status_.look();
  std::map<std::string, route_usage> usage = status_.usage();
  member_summary summary{identity_.id, identity_.name, obeyed_, trouble_in(own)};
  for (const route_plan& route : plan_->routes) {
    route_state& state = routes_[route.index];
    demand_meter::situation situation{state.limit.per_second, state.sent.share.per_second};
    state.owned.clear();
    for (const partition_snapshot& each : own.partitions) {
      if (each.route != route.name) continue;
      if (!plan_->tier_of(each.source.topic)) ++state.owned[each.source.topic];
      if (each.paused || each.held_records == 0) continue;
      situation.held_records += each.held_records;
      ++situation.busy_partitions;
    }
    route_summary& told = summary.routes.emplace_back(summarize(route, own));
    told.limit = situation.limit;
    told.share = situation.share;
    told.wants = state.meter.measure(usage[route.name], situation);
  }
  if (access_ == control_access::following) pending_.summary = std::move(summary);
}

std::optional<time_point> group_steering::echoed_at() const {
  const auto own = log_.members().find(summary_key(identity_.id));
  return own != log_.members().end() ? std::optional{own->second.at} : std::nullopt;
}

bool group_steering::knows_other_members(time_point now) const {
  const std::optional<time_point> echo = echoed_at();
  return echo && now - *echo <= summary_lifetime && following_since_ <= now - time_to_hear_all;
}

// Silence is measured up to this member's own echo, so that an outage of the topic makes nobody else look dead.
double group_steering::share_by_demand(const route_plan& route) const {
  const detail::subscription& topics = route.spec->topics;
  const std::string& name = topics.regex ? *topics.regex : topics.names.front();
  const time_point oldest_live = *echoed_at() - summary_lifetime;
  std::vector<demand> demands;
  std::optional<std::size_t> own;
  for (const auto& [key, member] : log_.members()) {
    const std::vector<route_summary>& routes = member.summary.routes;
    const auto same = std::ranges::find(routes, name, [](const route_summary& each) { return each.names.front(); });
    if (member.at < oldest_live || same == routes.end()) continue;
    if (member.summary.id == identity_.id) own = demands.size();
    demands.push_back(same->wants);
  }
  return own ? divide_limit(routes_[route.index].limit.per_second, demands).at(*own) : share_by_partitions(route);
}

// These shares too add up to the limit, and need no word from the others.
double group_steering::share_by_partitions(const route_plan& route) const {
  const route_state& state = routes_[route.index];
  std::map<std::string, std::int32_t> topics = state.owned;
  for (const std::string& each : route.spec->topics.names) topics.try_emplace(each);
  for (const auto& [topic, count] : partition_counts_) {
    if (route.spec->topics.regex && plan_->route_of(topic) == route.index) topics.try_emplace(topic);
  }
  double owned = 0;
  double all = 0;
  for (const auto& [topic, count] : topics) {
    const auto known = partition_counts_.find(topic);
    owned += count;
    all += std::max(count, known != partition_counts_.end() ? known->second : 0);
  }
  return state.limit.per_second * std::max(all > 0 ? owned / all : 0, least_part_of_limit);
}

void group_steering::send_controls(time_point now) {
  for (const route_plan& route : plan_->routes) {
    route_state& own = routes_[route.index];
    if (own.limit.per_second == 0) {
      own.wanted.share = {};
    } else {
      const double share = knows_other_members(now) ? share_by_demand(route) : share_by_partitions(route);
      const bool is_news = own.wanted.revision != own.sent.revision ||
                           std::abs(share - own.sent.share.per_second) > share * least_share_change;
      if (is_news) own.wanted.share = share_of(own.limit, share);
    }
    if (own.wanted != own.sent) pending_.controls[route.index] = own.sent = own.wanted;
  }
}

bool group_steering::has_limits() const {
  return std::ranges::any_of(routes_, [](const route_state& each) { return each.limit.per_second > 0; });
}

bool group_steering::limits_a_pattern() const {
  return std::ranges::any_of(plan_->routes, [this](const route_plan& each) {
    return each.spec->topics.regex && routes_[each.index].limit.per_second > 0;
  });
}

std::set<std::string> group_steering::limited_topics() const {
  std::set<std::string> topics;
  for (const route_plan& route : plan_->routes) {
    const route_state& own = routes_[route.index];
    if (own.limit.per_second == 0) continue;
    topics.insert(route.spec->topics.names.begin(), route.spec->topics.names.end());
    for (const auto& [topic, count] : own.owned) topics.insert(topic);
  }
  return topics;
}

group_view group_steering::view(time_point now) const {
  group_view shown{topic_, access_, problem_, "", identity_.id, ignored_, standing_};
  if (const std::optional<group_order> leave = log_.leave(); leave && out_until_) {
    shown.obstacle = fmt::format("out of the group while {} rewinds it", leave->by);
  } else if (!has_started_ && access_ == control_access::reading) {
    shown.obstacle =
        fmt::format("reading the group's orders from {}{}", topic_, problem_.empty() ? "" : ": " + problem_);
  }
  for (const auto& [key, member] : log_.members()) {
    const auto silence = std::chrono::floor<std::chrono::milliseconds>(now - member.at);
    shown.members.push_back(
        {member.summary, silence, silence <= summary_lifetime, member.summary.obeyed >= log_.next_order()});
  }
  std::ranges::stable_sort(shown.members, {}, [](const group_view::member& each) { return each.summary.name; });
  shown.can_steer = access_ == control_access::missing ? can_be_created_ : access_ >= control_access::reading;
  return shown;
}

void group_steering::warn(const std::string& text, std::string kind) {
  pending_.lines.push_back({log_level::warning, fmt::format("{}: {}", topic_, text), std::move(kind), 3});
}

}  // namespace troupe::core
