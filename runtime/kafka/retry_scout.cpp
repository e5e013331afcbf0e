#include "kafka/retry_scout.hpp"

#include <algorithm>
#include <thread>

#include "core/outputs.hpp"
#include "kafka/log_ids.hpp"
#include "kafka/offsets.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto survey_timeout = 2s;
// Brokers log each refusal, and most groups have no need of such a topic.
constexpr auto pause_after_refusal = 10min;

}  // namespace

retry_scout::retry_scout(core::blueprint_ptr plan, const properties& producer_settings, reporter& reports)
    : plan_{std::move(plan)}, reports_{reports}, maker_{producer_settings, reports} {
  for (const core::route_plan& route : plan_->routes) {
    for (const std::string& topic : route.spec->topics.names) add_source(topic);
    if (route.spec->topics.regex) patterns_.emplace_back(*route.spec->topics.regex, std::regex::extended);
  }
}

std::set<std::string> retry_scout::look(rd_kafka_t& client, std::span<const topic_partition> assigned) {
  for (const topic_partition& each : assigned) {
    if (!sources_.contains(each.topic) && !plan_->tier_of(each.topic)) add_source(each.topic);
  }
  if (!leaving_) survey(client);
  // The client remembers that a topic was missing until it hears otherwise, and brokers take a moment to learn of one.
  const auto is_found = [this](const std::string& topic) { return found_.contains(topic); };
  const auto give_up_at = std::chrono::steady_clock::now() + survey_timeout;
  while (!std::ranges::all_of(created_, is_found) && !leaving_ && std::chrono::steady_clock::now() < give_up_at) {
    std::this_thread::sleep_for(50ms);
    survey(client);
  }
  created_.clear();
  return found_;
}

void retry_scout::keep_committed(rd_kafka_t& client, std::set<std::string>& topics) {
  std::vector<core::assignment> firsts;
  for (const std::string& topic : topics) firsts.push_back({{topic, 0}, 0, std::nullopt, {}, 0});
  if (!firsts.empty()) read_committed(client, firsts, survey_timeout);
  for (const core::assignment& each : firsts) {
    if (!each.committed) topics.erase(each.source.topic);
  }
}

// One that a pattern matches comes by itself. Asking for it while it is missing would make librdkafka report an error,
// and before 2.13.2 naming it too would list it twice.
bool retry_scout::needs_finding(const std::string& topic) const {
  const auto brings_it = [&](const std::regex& pattern) { return std::regex_match(topic, pattern); };
  return core::is_topic_name(topic) && std::ranges::none_of(patterns_, brings_it);
}

void retry_scout::add_source(const std::string& topic) {
  const std::optional<std::size_t> route = plan_->route_of(topic);
  if (!route || !plan_->routes[*route].takes_copies()) return;
  sources_[topic].configured = static_cast<int>(plan_->routes[*route].options().retry_topics.size());
}

void retry_scout::survey(rd_kafka_t& client) {
  const core::time_point now = std::chrono::steady_clock::now();
  const std::set<std::string> wanted = candidates(now);
  if (wanted.empty()) return;
  const log_survey seen = survey_logs(client, wanted, survey_timeout);

  for (const std::string& topic : seen.present) {
    if (plan_->tier_of(topic)) found_.insert(topic);
  }
  for (const std::string& topic : seen.missing) found_.erase(topic);
  for (const std::string& topic : seen.forbidden) {
    const std::optional<core::retry_tier> tier = plan_->tier_of(topic);
    if (!tier) continue;
    const bool was_read = found_.erase(topic) > 0;
    if (was_read || (tier->number != core::replay_tier && tier->number <= sources_.at(tier->source).configured)) {
      reports_.report(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "the retry topic " + topic);
    } else {
      forbidden_until_[topic] = now + pause_after_refusal;
    }
  }
  for (auto& [topic, state] : sources_) {
    state.surveyed = state.surveyed || !seen.missing.empty() || !seen.forbidden.empty();
    if (seen.present.contains(topic) && !std::exchange(state.prepared, true)) create_tiers(topic, state.configured);
  }
}

std::set<std::string> retry_scout::candidates(core::time_point now) const {
  std::set<std::string> names = found_;
  for (const auto& [topic, state] : sources_) {
    if (state.configured > 0 && !state.prepared) names.insert(topic);
    for (int tier = core::replay_tier; tier <= (state.surveyed ? state.configured : core::highest_tier); ++tier) {
      const std::string name = core::retry_topic({topic, tier}, plan_->group);
      const auto refused = forbidden_until_.find(name);
      if (needs_finding(name) && (refused == forbidden_until_.end() || now >= refused->second)) names.insert(name);
    }
  }
  return names;
}

// One that cannot be created now is tried again, and reported, when a copy needs it.
void retry_scout::create_tiers(const std::string& topic, int count) {
  for (int tier = 1; tier <= count && !leaving_; ++tier) {
    const std::string name = core::retry_topic({topic, tier}, plan_->group);
    if (found_.contains(name)) continue;
    const core::topic_prepared made = maker_.prepare({name, topic});
    if (made.partitions != 0 && needs_finding(name)) created_.insert(name);
    if (!made.error.empty()) return reports_.log({log_level::warning, made.error, "retry topics"});
  }
}

}  // namespace troupe::kafka
