#include "kafka/consumer/retention_reader.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

namespace troupe::kafka {
namespace {

// All partitions of a topic get the same answer for this long.
constexpr std::chrono::seconds retention_cache_time{30};

// Kafka has -1 for no limit.
std::optional<std::int64_t> limit_in(const topic_admin::configuration& all, const char* name) {
  std::int64_t limit = -1;
  const auto found = all.find(name);
  return found != all.end() && absl::SimpleAtoi(found->second.value, &limit) && limit >= 0 ? std::optional{limit}
                                                                                           : std::nullopt;
}

}  // namespace

retention_reader::retention_reader(core::plan_ptr plan, properties settings, reporter& reports,
                                   const std::atomic<bool>& closing)
    : plan_{std::move(plan)}, reports_{reports}, closing_{closing}, admin_{std::move(settings), reports, closing} {}

retention_reader::~retention_reader() {
  if (thread_) thread_->drain();
}

void retention_reader::ask(const core::retention_wanted& request) {
  if (!thread_) thread_.emplace("troupe-limits");
  thread_->post([this, request] {
    if (closing_) return;
    const std::string& topic = request.source.topic;
    if (!topics_.contains(topic) ||
        std::chrono::steady_clock::now() - topics_.at(topic).read_at >= retention_cache_time) {
      const std::optional<core::retention_read> limits = read(topic);
      topics_[topic] = {std::chrono::steady_clock::now(), limits};
      admin_.disconnect();
    }
    if (const auto& limits = topics_.at(topic).limits) plan_->actors.send(request.partition, *limits);
  });
}

std::optional<core::retention_read> retention_reader::read(const std::string& topic) {
  std::string why = "grant DescribeConfigs on it";
  try {
    if (!admin_.find(topic) || admin_.is_embedded()) return std::nullopt;
    if (const std::optional<topic_admin::configuration> all = admin_.configuration_of(topic)) {
      const auto policy = all->find("cleanup.policy");
      if (policy != all->end() && !absl::StrContains(policy->second.value, "delete")) return core::retention_read{};
      const std::optional<std::int64_t> time = limit_in(*all, "retention.ms");
      return core::retention_read{time ? std::optional{std::chrono::milliseconds{*time}} : std::nullopt,
                                  limit_in(*all, "retention.bytes")};
    }
  } catch (const std::runtime_error& error) {
    why = error.what();
  }
  const std::string text = fmt::format(
      "cannot read the retention of {}, so there will be no warning before it deletes a parked lane's records: {}",
      topic, why);
  if (!closing_) reports_.log({log_level::warning, text, "unread retention"});
  return std::nullopt;
}

}  // namespace troupe::kafka
