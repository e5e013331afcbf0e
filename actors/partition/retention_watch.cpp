#include "actors/partition/retention_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/group_member/messages.hpp"

namespace troupe::core {
namespace {

constexpr std::chrono::minutes between_questions{1};
constexpr std::chrono::minutes between_retention_warnings{10};
// Parts of the retention.
constexpr double worth_a_warning = 0.5;
constexpr double worth_an_error = 0.8;

}  // namespace

void retention_watch::observe(const chunk& fetched) {
  const double average = static_cast<double>(fetched.bytes.size()) / static_cast<double>(fetched.records.size());
  record_bytes_ = record_bytes_ == 0 ? average : 0.9 * record_bytes_ + 0.1 * average;
}

// The brokers count compressed bytes, so by size the warning comes early.
void retention_watch::judge(std::vector<parked_lane_snapshot>& lanes, turn& t) {
  if (lanes.empty()) return;
  if (t.now >= next_question_) {
    next_question_ = t.now + between_questions;
    t.send(ports::poller, retention_wanted{*own_.source, {t.self}});
  }
  for (parked_lane_snapshot& each : lanes) {
    if (limits_.time) {
      each.retention_used =
          static_cast<double>(each.age.count()) / std::max(static_cast<double>(limits_.time->count()), 1.0);
      each.retention_left = *limits_.time - std::min(each.age, *limits_.time);
    }
    if (!limits_.bytes) continue;
    const std::int64_t newer =
        std::max<std::int64_t>(own_.records.offsets().position().value_or(0) - each.head.offset, 0);
    const double by_size =
        static_cast<double>(newer) * record_bytes_ / std::max(static_cast<double>(*limits_.bytes), 1.0);
    each.retention_used = std::max(by_size, each.retention_used.value_or(0));
  }

  const parked_lane_snapshot& nearest = *std::ranges::max_element(lanes, {}, &parked_lane_snapshot::retention_used);
  const double used = nearest.retention_used.value_or(0);
  const bool alarms = used >= worth_an_error;
  const bool is_news = !std::exchange(has_alarmed_, alarms) && alarms;
  if (used < worth_a_warning || (t.now < next_warning_ && !is_news)) return;
  next_warning_ = t.now + between_retention_warnings;
  const std::string text = fmt::format(
      "{}: its parked lane has used {:.0f}% of the topic's retention, after which Kafka deletes its {} records; raise "
      "retention.ms or retention.bytes, mend the cause and wake it, or send its head to dead letters",
      to_string(*own_.source, nearest.head.offset), 100 * used, nearest.records);
  t.send(ports::monitor,
         log_line{alarms ? log_level::error : log_level::warning, text, "retention", lines_of_one_kind});
}

}  // namespace troupe::core
