#include "kafka/consumer/retry_topic_watcher.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto search_timeout = 2s;
// Brokers log each refusal, and most groups have no need of such a topic.
constexpr auto pause_after_refusal = 10min;

}  // namespace

retry_topic_watcher::retry_topic_watcher(core::plan_ptr plan, const properties& producer_settings, reporter& reports,
                                         const std::atomic<bool>& closing)
    : plan_{std::move(plan)}, reports_{reports}, closing_{closing}, maker_{producer_settings, reports, closing} {}

partition_counts retry_topic_watcher::look(rd_kafka_t& client, const std::set<std::string>& sources) {
  if (closing_) return found_;
  const core::time_point now = std::chrono::steady_clock::now();
  const log_survey seen = survey_logs(client, candidates(sources, now), search_timeout);
  for (const auto& [topic, count] : seen.present) found_[topic] = count;
  for (const std::string& topic : seen.missing) found_.erase(topic);
  for (const std::string& topic : seen.forbidden) note_refusal(topic, now);
  for (const std::string& source : sources) {
    if (seen.present.contains(source) && surveyed_.insert(source).second) create_tiers(source);
  }
  return found_;
}

int retry_topic_watcher::tiers_of(const std::string& source) const {
  return static_cast<int>(plan_->routes[plan_->route_of(source).value()].options().retry_topics.size());
}

std::set<std::string> retry_topic_watcher::candidates(const std::set<std::string>& sources,
                                                      core::time_point now) const {
  std::set<std::string> names = sources;
  for (const auto& [topic, count] : found_) names.insert(topic);
  for (const std::string& source : sources) {
    const int last = surveyed_.contains(source) ? tiers_of(source) : core::highest_tier;
    for (int tier = core::replay_tier; tier <= last; ++tier) {
      const std::string name = plan_->own_topics.retry({source, tier});
      const auto refused = forbidden_until_.find(name);
      if (refused == forbidden_until_.end() || now >= refused->second) names.insert(name);
    }
  }
  return names;
}

void retry_topic_watcher::note_refusal(const std::string& topic, core::time_point now) {
  const std::optional<core::retry_tier> tier = plan_->tier_of(topic);
  if (!tier) return;
  const bool was_read = found_.erase(topic) > 0;
  if (was_read || (tier->number != core::replay_tier && tier->number <= tiers_of(tier->source))) {
    reports_.report(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "the retry topic " + topic);
  } else {
    forbidden_until_[topic] = now + pause_after_refusal;
  }
}

// One that cannot be created now is tried again, and reported, when a copy needs it.
void retry_topic_watcher::create_tiers(const std::string& source) {
  for (int tier = 1; tier <= tiers_of(source) && !closing_; ++tier) {
    const std::string name = plan_->own_topics.retry({source, tier});
    if (found_.contains(name)) continue;
    const core::topic_prepared made = maker_.prepare({name, source});
    if (!made.error.empty()) {
      reports_.log({log_level::warning, made.error, "retry topics"});
      break;
    }
    found_[name] = made.partitions;
  }
  maker_.disconnect();
}

}  // namespace troupe::kafka
