#include "kafka/consumer/subscription.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

constexpr std::chrono::seconds listing_timeout{2};
constexpr std::chrono::seconds longest_listing{15};
constexpr std::chrono::seconds pause_after_no_listing{1};

}  // namespace

subscription::subscription(core::plan_ptr plan, const properties& settings) : plan_{std::move(plan)} {
  if (std::ranges::none_of(plan_->routes, [](const auto& route) { return route.matches != nullptr; })) return;
  const std::chrono::milliseconds refresh{std::stol(settings.at("topic.metadata.refresh.interval.ms"))};
  interval_ = refresh.count() > 0 ? refresh : std::chrono::milliseconds::max();
}

void subscription::restart() {
  topics_.reset();
  next_look_ = {};
}

void subscription::permit(bool may_join, rd_kafka_t* client) {
  if (std::exchange(may_join_, may_join) == may_join) return;
  if (topics_ && client != nullptr) rd_kafka_unsubscribe(client);
  restart();
}

bool subscription::take_turn(core::time_point now) {
  if (!may_join_ || now < next_look_) return false;
  next_look_ = core::never;
  return true;
}

topics_listed subscription::look(rd_kafka_t& client) const {
  std::set<std::string> wanted;
  for (const core::route_plan& route : plan_->routes)
    wanted.insert(route.spec->topics.names.begin(), route.spec->topics.names.end());
  if (!interval_) return {wanted};
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t error =
      rd_kafka_metadata(&client, 1, nullptr, &answer, in_ms(has_failed_ ? longest_listing : listing_timeout));
  const metadata_ptr cluster{answer};
  if (!cluster) return {std::nullopt, error};
  for (const rd_kafka_metadata_topic_t& each : span_of(cluster->topics, cluster->topic_cnt)) {
    if (plan_->route_of(each.topic) && !plan_->tier_of(each.topic)) wanted.insert(each.topic);
  }
  return {wanted};
}

std::optional<std::string> subscription::update(rd_kafka_t& client, topics_listed listed, const reporter& reports) {
  if (!may_join_) return std::nullopt;
  const core::time_point now = std::chrono::steady_clock::now();
  if (interval_) next_look_ = core::later(now, listed.wanted ? *interval_ : pause_after_no_listing);
  has_failed_ = listed.error == RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (!listed.wanted) reports.report(listed.error, "while listing the topics for a pattern");
  if (!listed.wanted || listed.wanted == topics_) return std::nullopt;
  for (const core::route_plan& route : plan_->routes) {
    if (!route.matches || std::ranges::any_of(*listed.wanted, route.matches)) continue;
    reports.log({log_level::warning,
                 fmt::format("{}: no topic that this user may see matches its pattern yet", route.name),
                 "idle patterns"});
  }
  // With no topic left, the old subscription keeps this member in its group.
  if (listed.wanted->empty()) return std::nullopt;
  std::vector<topic_partition> topics;
  for (const std::string& name : *listed.wanted) topics.push_back({name, RD_KAFKA_PARTITION_UA});
  topics_ = std::move(listed.wanted);
  const rd_kafka_resp_err_t error = rd_kafka_subscribe(&client, make_list(topics).get());
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  return fmt::format("cannot subscribe: {}; check the routes' topics and patterns", rd_kafka_err2str(error));
}

bool speaks_kip_848(const properties& settings) { return !settings.contains("session.timeout.ms"); }

std::chrono::milliseconds time_to_be_forgotten(const properties& settings) {
  const bool is_remembered = settings.contains("group.instance.id") && !speaks_kip_848(settings);
  return std::chrono::milliseconds{is_remembered ? std::stoi(settings.at("session.timeout.ms")) : 0};
}

}  // namespace troupe::kafka
